/* The part of every shader that does not depend on the program. shader.c puts its constants in
   front, and run_stream() and hand_in() behind. A uvec2 is a 64-bit integer, the low half first. */
precision highp float;
precision highp int;

uniform uvec2 seed;
uniform uvec2 first_stream;
uniform uint stream_count;
uniform uint stream_length;
uniform uint row_length;

layout(location = 0) out uvec4 targets[TARGETS];

uvec2 stream;
uvec2 words[2 * TARGETS];

uint signs(uint a) { return uint(int(a) >> 31); }

bool to_bool(uvec2 a) { return a.x != 0u; }
uint to_uint(bool a) { return uint(a); }
uint to_uint(uint a) { return a; }
uint to_uint(uvec2 a) { return a.x; }
uvec2 to_uvec2(bool a) { return uvec2(a, 0); }
uvec2 to_uvec2(uint a) { return uvec2(a, signs(a)); }
uvec2 to_uvec2(uvec2 a) { return a; }

uint add(uint a, uint b) { return a + b; }
uint subtract(uint a, uint b) { return a - b; }
uint multiply(uint a, uint b) { return a * b; }
uvec2 add(uvec2 a, uvec2 b) { return a + b + uvec2(0, a.x + b.x < a.x); }
uvec2 subtract(uvec2 a, uvec2 b) { return a - b - uvec2(0, a.x < b.x); }

/* There is no instruction for the upper half of a product. */
uvec2 multiply(uvec2 a, uvec2 b) {
    uvec2 x = uvec2(a.x & 0xffffu, a.x >> 16);
    uvec2 y = uvec2(b.x & 0xffffu, b.x >> 16);
    uint first = x.y * y.x + (x.x * y.x >> 16);
    uint second = x.x * y.y + (first & 0xffffu);
    uint upper = x.y * y.y + (first >> 16) + (second >> 16);
    return uvec2(a.x * b.x, upper + a.x * b.y + a.y * b.x);
}

bool less(bool a, bool b) { return b && !a; }
bool less(uint a, uint b) { return int(a) < int(b); }
bool less(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : less(a.y, b.y); }

bool both(bool a, bool b) { return a && b; }
uint both(uint a, uint b) { return a & b; }
uvec2 both(uvec2 a, uvec2 b) { return a & b; }
bool either(bool a, bool b) { return a || b; }
uint either(uint a, uint b) { return a | b; }
uvec2 either(uvec2 a, uvec2 b) { return a | b; }
bool differing(bool a, bool b) { return a != b; }
uint differing(uint a, uint b) { return a ^ b; }
uvec2 differing(uvec2 a, uvec2 b) { return a ^ b; }

uint shift(uint count) { return count & 31u; }
uint shift(uvec2 count) { return count.x & 63u; }

/* What a shift by n, under 32, pushes out of one half into the next. A shift by 32 is undefined. */
uint pushed_up(uint a, uint n) { return a >> 1 >> (31u - n); }
uint pushed_down(uint a, uint n) { return a << 1 << (31u - n); }

uint left(uint a, uint n) { return a << n; }
uint right(uint a, uint n) { return a >> n; }
uint right_signed(uint a, uint n) { return uint(int(a) >> n); }
uint rotate(uint a, uint n) { return a << n | pushed_up(a, n); }

uvec2 left(uvec2 a, uint n) {
    a = n < 32u ? a : uvec2(0, a.x);
    return a << (n & 31u) | uvec2(0, pushed_up(a.x, n & 31u));
}

uvec2 right(uvec2 a, uint n) {
    a = n < 32u ? a : uvec2(a.y, 0);
    return a >> (n & 31u) | uvec2(pushed_down(a.y, n & 31u), 0);
}

uvec2 right_signed(uvec2 a, uint n) { return right(a ^ signs(a.y), n) ^ signs(a.y); }

uvec2 rotate(uvec2 a, uint n) {
    a = n < 32u ? a : a.yx;
    return a << (n & 31u) | uvec2(pushed_up(a.y, n & 31u), pushed_up(a.x, n & 31u));
}

uint swapped(uint a, uint mask, uint n) { return (a & mask) << n | (a >> n & mask); }

uint reversed(uint a) {
    a = swapped(swapped(a, 0x55555555u, 1u), 0x33333333u, 2u);
    a = swapped(swapped(a, 0x0f0f0f0fu, 4u), 0x00ff00ffu, 8u);
    return rotate(a, 16u);
}

uvec2 reversed(uvec2 a) { return uvec2(reversed(a.y), reversed(a.x)); }

void count(uint word, uvec2 addend) { words[word] = add(words[word], addend); }
void fail(uint sample_number) { words[0].x = min(sample_number, stream_length - 1u) + 1u; }

void run_stream();
void hand_in();

void main() {
    for (int i = 0; i < 2 * TARGETS; i++) {
        words[i] = uvec2(0);
    }
    uint pixel = uint(gl_FragCoord.y) * row_length + uint(gl_FragCoord.x);
    stream = add(first_stream, uvec2(pixel, 0));
    if (pixel < stream_count) {
        run_stream();
    }
    hand_in();
}
