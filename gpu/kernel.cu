/* The part of every kernel that does not depend on the program. kernel_source.c puts its constants
   in front, and run_stream() and hand_in_banks() behind. It uses no header and nothing newer than
   C++11 and sm_35, so that an old NVRTC takes it too.

   A thread runs one stream after another. A block gathers what it can of the tally in shared
   memory, and adds that to the card's at its end. card_tally.h describes the cells. */
typedef unsigned u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#define INLINE static __device__ __forceinline__

/* Arithmetic. Integers are held unsigned, so that they wrap. */

INLINE int ordered(u32 a) {
    return (int)a;
}
INLINE long long ordered(u64 a) {
    return (long long)a;
}
INLINE bool ordered(bool a) {
    return a;
}
INLINE f32 ordered(f32 a) {
    return a;
}
INLINE f64 ordered(f64 a) {
    return a;
}

INLINE u64 bits_of(u64 a) {
    return a;
}
INLINE u64 bits_of(u32 a) {
    return a;
}
INLINE u64 bits_of(f32 a) {
    return (u32)__float_as_int(a);
}
INLINE u64 bits_of(f64 a) {
    return (u64)__double_as_longlong(a);
}

INLINE bool bool_of_bits(u64 bits) {
    return bits != 0;
}
INLINE u32 u32_of_bits(u64 bits) {
    return (u32)bits;
}
INLINE u64 u64_of_bits(u64 bits) {
    return bits;
}
INLINE f32 f32_of_bits(u64 bits) {
    return __int_as_float((int)bits);
}
INLINE f64 f64_of_bits(u64 bits) {
    return __longlong_as_double((long long)bits);
}

INLINE f32 root(f32 a) {
    return __fsqrt_rn(a);
}
INLINE f64 root(f64 a) {
    return __dsqrt_rn(a);
}
INLINE f32 fused(f32 a, f32 b, f32 c) {
    return __fmaf_rn(a, b, c);
}
INLINE f64 fused(f64 a, f64 b, f64 c) {
    return __fma_rn(a, b, c);
}
INLINE f32 magnitude(f32 a) {
    return fabsf(a);
}
INLINE f64 magnitude(f64 a) {
    return fabs(a);
}
INLINE f32 round_down(f32 a) {
    return floorf(a);
}
INLINE f64 round_down(f64 a) {
    return floor(a);
}

template <class T> INLINE u32 shift(T count) {
    return (u32)count % (8 * sizeof(T));
}
template <class T> INLINE T rotate(T a, T count) {
    return a << shift(count) | a >> shift(-count);
}

INLINE u32 reversed(u32 a) {
    return __brev(a);
}
INLINE u64 reversed(u64 a) {
    return __brevll(a);
}

template <class F> INLINE u32 truncated_32(F a) {
    return magnitude(a) < (F)2147483648.0 ? (u32)(int)a : 0;
}

template <class F> INLINE u64 truncated_64(F a) {
    return magnitude(a) < (F)9223372036854775808.0 ? (u64)(long long)a : 0;
}

template <class T> INLINE f32 to_f32(T a) {
    return (f32)ordered(a);
}
template <class T> INLINE f64 to_f64(T a) {
    return (f64)ordered(a);
}
template <class T> INLINE u32 to_u32(T a) {
    return (u32)ordered(a);
}
template <class T> INLINE u64 to_u64(T a) {
    return (u64)ordered(a);
}
INLINE u32 to_u32(f32 a) {
    return truncated_32(a);
}
INLINE u32 to_u32(f64 a) {
    return truncated_32(a);
}
INLINE u64 to_u64(f32 a) {
    return truncated_64(a);
}
INLINE u64 to_u64(f64 a) {
    return truncated_64(a);
}

INLINE u32 clamped(u32 index, u32 length) {
    return index < length ? index : length - 1;
}

/* Cells. Shared memory has fast atomics only for 32 bits, so wide numbers carry by hand. */

/* Whoever wraps a digit passes the carry on, so the total is right in any order. */
INLINE void add_digits(u32 *digit, u64 addend, u32 digits) {
    for (const u32 *end = digit + digits; addend != 0 && digit < end; digit++) {
        u32 low = (u32)addend;
        addend = (addend >> 32) + (low != 0 && atomicAdd(digit, low) + low < low);
    }
}

INLINE void add_to_count(u32 *cell, u64 count) {
    add_digits(cell, count, 2);
}

INLINE void add_to_sum(u32 *cell, f64 value) {
    u64 bits = bits_of(value);
    u32 exponent = (u32)(bits >> 52) & 0x7ff;
    if (exponent == 0x7ff) {
        atomicOr(cell + SUM_OVERFLOWED, 1);
        return;
    }
    u32 normal = exponent != 0;
    u64 mantissa = (bits & ((1ull << 52) - 1)) | (u64)normal << 52;
    u32 place = (exponent - normal) / 32;
    u32 offset = (exponent - normal) % 32;
    u32 *digits = cell + (bits >> 63 ? SUM_DIGITS : 0) + place;
    add_digits(digits, (u32)(mantissa << offset), SUM_DIGITS - place);
    add_digits(digits + 1, mantissa >> (32 - offset), SUM_DIGITS - place - 1);
}

/* Whether a lies below b, where -0 lies below +0. */
INLINE bool precedes(f64 a, f64 b) {
    return a < b || (a == b && bits_of(a) > bits_of(b));
}

template <bool GREATEST> INLINE void keep_extreme(u32 *cell, f64 value) {
    u64 seen = *(volatile u64 *)cell;
    while (value == value) {
        f64 kept = f64_of_bits(~seen);
        if (seen != 0 && !(GREATEST ? precedes(kept, value) : precedes(value, kept))) {
            return;
        }
        u64 expected = seen;
        seen = atomicCAS((u64 *)cell, expected, ~bits_of(value));
        if (seen == expected) {
            return;
        }
    }
}

/* A count bank that is too large for shared memory usually has few busy cells. The first cell to
   want a slot keeps it, and the others go straight to the card's tally. */
struct CountCache {
    u64 counts[CACHE_SLOTS];
    u32 owners[CACHE_SLOTS]; /* where the cell is in the card's tally, or 0 */
};

__shared__ u64 block_cells[SHARED_WORDS / 2 + 1];
__shared__ CountCache cache;

INLINE u32 *block_tally() {
    return (u32 *)block_cells;
}

INLINE void count_on_card(u32 *tally, u32 at, u64 count) {
    if (count != 0) {
        atomicAdd((u64 *)(tally + at), count);
    }
}

INLINE void count_through_cache(u32 *tally, u32 at, u64 count) {
    u32 slot = at / 2 % CACHE_SLOTS;
    u32 owner = *(volatile u32 *)&cache.owners[slot];
    if (owner == 0) {
        owner = atomicCAS(&cache.owners[slot], 0, at);
    }
    if (owner == 0 || owner == at) {
        add_to_count((u32 *)&cache.counts[slot], count);
    } else {
        count_on_card(tally, at, count);
    }
}

#define SHARE_OUT(i, count) for (u32 i = threadIdx.x; i < (count); i += blockDim.x)

/* Each of these adds `length` cells of the block's tally to the card's. */

INLINE void hand_in_counts(u32 *tally, u32 start, u32 length) {
    SHARE_OUT(i, length) {
        count_on_card(tally, start + 2 * i, block_cells[start / 2 + i]);
    }
}

INLINE void hand_in_sums(u32 *tally, u32 start, u32 length) {
    SHARE_OUT(i, length * SUM_WORDS) {
        u32 place = i % SUM_WORDS;
        u32 word = block_tally()[start + i];
        if (place < SUM_OVERFLOWED) {
            add_digits(tally + start + i, word, SUM_DIGITS - place % SUM_DIGITS);
        } else if (word != 0) {
            atomicOr(tally + start + i, word);
        }
    }
}

template <bool GREATEST> INLINE void hand_in_extremes(u32 *tally, u32 start, u32 length) {
    SHARE_OUT(i, length) {
        keep_extreme<GREATEST>(tally + start + 2 * i, f64_of_bits(~block_cells[start / 2 + i]));
    }
}

/* Streams. */

struct Stream {
    u64 seed;
    u64 number;
    u32 length;
    u32 since_poll;
    u32 *tally;
    const u64 *tables;
    u64 *scratch; /* this thread's first word */
};

/* A local that is too large for the thread's own memory. The threads' elements lie side by side. */
template <class T> struct LargeLocal {
    u64 *first;

    __device__ LargeLocal(const Stream &stream, u32 offset, u32 length)
        : first(stream.scratch + (u64)offset * gridDim.x * blockDim.x) {
        for (u32 i = 0; i < length; i++) {
            (*this)[i] = 0;
        }
    }

    __device__ T &operator[](u32 i) {
        return *(T *)(first + (u64)i * gridDim.x * blockDim.x);
    }
};

INLINE bool is_past_the_stop(const Stream &stream) {
    return stream.number * STREAM_LENGTH >= ~*(volatile u64 *)stream.tally;
}

INLINE bool should_stop(Stream &stream, u32 instructions_run) {
    stream.since_poll += instructions_run;
    if (stream.since_poll < POLL_INTERVAL) {
        return false;
    }
    stream.since_poll = 0;
    return is_past_the_stop(stream);
}

INLINE void fail(const Stream &stream, u32 sample) {
    u64 number = stream.number * STREAM_LENGTH + clamped(sample, stream.length);
    atomicMax((u64 *)stream.tally, ~number);
}

INLINE void run_stream(Stream &stream);
INLINE void hand_in_banks(u32 *tally);

INLINE void clear_block() {
    SHARE_OUT(i, SHARED_WORDS / 2 + 1) {
        block_cells[i] = 0;
    }
    SHARE_OUT(i, CACHE_SLOTS) {
        cache.counts[i] = 0;
        cache.owners[i] = 0;
    }
}

/* Unless it is told that two blocks at a time will do, the assembler spills to fit more. */
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 2)
    run_streams(u64 seed, u64 first_sample, u64 sample_count, u32 *tally, const u64 *tables,
                u64 *scratch) {
    clear_block();
    __syncthreads();

    u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
    u64 stride = (u64)gridDim.x * blockDim.x * STREAM_LENGTH;
    for (u64 done = (u64)thread * STREAM_LENGTH; done < sample_count; done += stride) {
        u64 left = sample_count - done;
        u32 length = (u32)(left < STREAM_LENGTH ? left : STREAM_LENGTH);
        Stream stream = {seed,
                         (first_sample + done) / STREAM_LENGTH,
                         length,
                         0,
                         tally,
                         tables,
                         scratch + thread};
        if (is_past_the_stop(stream)) {
            break;
        }
        run_stream(stream);
    }

    __syncthreads();
    hand_in_banks(tally);
    SHARE_OUT(i, CACHE_SLOTS) {
        count_on_card(tally, cache.owners[i], cache.counts[i]);
    }
}
