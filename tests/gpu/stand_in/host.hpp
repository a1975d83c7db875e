// What CUDA C++ gives a kernel, for g++. The driver runs one block at a time.
#pragma once

// Built-ins, because a header would take longer to compile than the kernel.
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define floor __builtin_floor
#define floorf __builtin_floorf

#define __device__
#define __global__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)

struct Position {
    unsigned x;
};

static thread_local Position threadIdx, blockIdx, blockDim, gridDim;
static thread_local void (*wait_at)(void *);
static thread_local void *barrier;

static void __syncthreads() {
    wait_at(barrier);
}

template <class T, class U> static T atomicAdd(T *at, U value) {
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
}

template <class T, class U> static T atomicOr(T *at, U value) {
    return __atomic_fetch_or(at, value, __ATOMIC_RELAXED);
}

template <class T, class U> static T atomicCAS(T *at, U expected, T value) {
    return __sync_val_compare_and_swap(at, (T)expected, value);
}

template <class T> static void atomicMax(T *at, T value) {
    for (T seen = 0; seen < value;) {
        seen = atomicCAS(at, seen, value);
    }
}

template <class T> static T reversed_on_host(T word) {
    T reversed = 0;
    for (unsigned bit = 0; bit < 8 * sizeof word; bit++) {
        reversed = reversed << 1 | (word >> bit & 1);
    }
    return reversed;
}

#define __brev reversed_on_host
#define __brevll reversed_on_host
#define __ldg(at) (*(at))
#define __float_as_int(a) __builtin_bit_cast(int, a)
#define __int_as_float(a) __builtin_bit_cast(float, a)
#define __double_as_longlong(a) __builtin_bit_cast(long long, a)
#define __longlong_as_double(a) __builtin_bit_cast(double, a)
#define __fsqrt_rn __builtin_sqrtf
#define __dsqrt_rn __builtin_sqrt
#define __fmaf_rn __builtin_fmaf
#define __fma_rn __builtin_fma

typedef unsigned long long Word;
extern "C" void run_streams(Word, Word, Word, unsigned *, const Word *, Word *);

// `place` is the thread, the block, and how many there are of each.
extern "C" void run_thread(const unsigned *place, const Word *arguments, void (*wait)(void *),
                           void *block_barrier) {
    threadIdx.x = place[0];
    blockIdx.x = place[1];
    blockDim.x = place[2];
    gridDim.x = place[3];
    wait_at = wait;
    barrier = block_barrier;
    run_streams(arguments[0], arguments[1], arguments[2], (unsigned *)arguments[3],
                (const Word *)arguments[4], (Word *)arguments[5]);
}
