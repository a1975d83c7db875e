// cuRAND and Thrust on the workloads of ../README.md. All but pi32 are float64.
//
//     cuda-peer curand-xorwow|curand-philox|thrust|curand-sobol WORKLOAD
//
// prints "SAMPLES_PER_SECOND ESTIMATE STANDARD_ERROR". It exits with 2 if it has no such pair.
// Start-up and the seeding of kept states are not timed.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <cub/block/block_reduce.cuh>
#include <curand.h>
#include <curand_kernel.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

using Count = long long;
constexpr int BLOCK = 256, STEPS = 64, KEISTER_DIM = 8, REPLICATES = 32;

struct Sums {
    double sum, squares;
    __host__ __device__ Sums operator+(Sums other) const {
        return {sum + other.sum, squares + other.squares};
    }
};

struct Add {
    __host__ __device__ Sums operator()(Sums a, Sums b) const { return a + b; }
};

// Philox makes four words at a time, and so two doubles.
__device__ double2 uniforms(curandStatePhilox4_32_10_t *state) { return curand_uniform2_double(state); }
__device__ double2 uniforms(curandStateXORWOW_t *state) {
    return {curand_uniform_double(state), curand_uniform_double(state)};
}

struct Pi {
    template <class State> __device__ static double sample(State *state) {
        double2 u = uniforms(state);
        return u.x * u.x + u.y * u.y <= 1 ? 4 : 0;
    }
};

struct Pi32 {
    template <class State> __device__ static double sample(State *state) {
        float x = curand_uniform(state), y = curand_uniform(state);
        return x * x + y * y <= 1 ? 4 : 0;
    }
};

struct Genz {
    template <class State> __device__ static double sample(State *state) {
        double q = 0;
        for (int pair = 0; pair < 5; pair++) {
            double2 u = uniforms(state);
            q += (u.x - 0.5) * (u.x - 0.5) + (u.y - 0.5) * (u.y - 0.5);
        }
        return exp(-4 * q);
    }
};

struct Asian {
    template <class State> __device__ static double sample(State *state) {
        const double drift = (0.05 - 0.5 * 0.2 * 0.2) / STEPS, volatility = 0.2 / sqrt(1.0 * STEPS);
        double spot = 100, total = 0;
        for (int step = 0; step < STEPS; step += 2) {
            double2 z = curand_normal2_double(state);
            total += spot *= exp(drift + volatility * z.x);
            total += spot *= exp(drift + volatility * z.y);
        }
        return exp(-0.05) * fmax(total / STEPS - 100, 0.0);
    }
};

struct Beam {
    template <class State> __device__ static double sample(State *state) {
        const double sigma = sqrt(log(1.01)), mu = log(3e6) - 0.5 * log(1.01), area = M_PI * 1e-2;
        double2 z = curand_normal2_double(state);
        return exp(mu + sigma * z.x) < 75000 / area + 5000 / area * z.y;
    }
};

template <class Workload, class State> __device__ Sums run_thread(State *state, Count samples) {
    Sums sums = {0, 0};
    for (Count i = 0; i < samples; i++) {
        double f = Workload::sample(state);
        sums = sums + Sums{f, f * f};
    }
    return sums;
}

__device__ void add_block(Sums mine, Sums *total) {
    using Reduce = cub::BlockReduce<Sums, BLOCK>;
    __shared__ typename Reduce::TempStorage storage;
    Sums block = Reduce(storage).Reduce(mine, Add());
    if (threadIdx.x == 0) {
        atomicAdd(&total->sum, block.sum);
        atomicAdd(&total->squares, block.squares);
    }
}

template <class State> __global__ void seed_states(State *states) {
    int thread = blockIdx.x * BLOCK + threadIdx.x;
    curand_init(1, thread, 0, &states[thread]);
}

template <class Workload, class State> __global__ void simulate(State *states, Count each, Sums *total) {
    int thread = blockIdx.x * BLOCK + threadIdx.x;
    State state = states[thread];
    add_block(run_thread<Workload>(&state, each), total);
    states[thread] = state;
}

template <class Workload> struct Chunk {
    Count samples;
    __device__ Sums operator()(int number) const {
        curandStatePhilox4_32_10_t state;
        curand_init(1, number, 0, &state);
        return run_thread<Workload>(&state, samples);
    }
};

// A row of blocks is one replicate: cuRAND's scrambled directions under a digital shift of its own.
// A thread takes consecutive points.
__global__ void keister(unsigned *directions, Count each, Sums *replicates) {
    curandStatePhilox4_32_10_t shifts;
    curand_init(1, blockIdx.y, 0, &shifts);
    curandStateScrambledSobol32_t states[KEISTER_DIM];
    for (int d = 0; d < KEISTER_DIM; d++) {
        curand_init(directions + 32 * d, curand(&shifts), (blockIdx.x * BLOCK + threadIdx.x) * each, &states[d]);
    }
    double total = 0;
    for (Count i = 0; i < each; i++) {
        double q = 0;
#pragma unroll
        for (int d = 0; d < KEISTER_DIM; d++) {
            double z = curand_normal_double(&states[d]);
            q += z * z;
        }
        total += cos(sqrt(q / 2));
    }
    add_block({total, 0}, &replicates[blockIdx.y]);
}

// `run(each)` takes `each` samples on each of `threads` threads, and gives the sums of
// `independent` values, or of the samples themselves if that is 0.
template <class Run> int measure(Count threads, Count independent, Count most_each, Run run) {
    for (Count each = 1;; each *= 2) {
        auto start = std::chrono::steady_clock::now();
        Sums sums = run(each);
        std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        if (cudaError_t error = cudaGetLastError()) {
            return fprintf(stderr, "%s\n", cudaGetErrorString(error)), 1;
        }
        if (each > 1 && (took.count() > 0.5 || each == most_each)) {
            double count = independent ? independent : threads * each, mean = sums.sum / count;
            double error = sqrt(fmax(sums.squares / count - mean * mean, 0.0) / (count - 1));
            printf("%.4g %.17g %.3g\n", threads * each / took.count(), mean, error);
            return 0;
        }
    }
}

int blocks_to_fill_card() {
    int multiprocessors = 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    return 32 * multiprocessors;
}

template <class Workload, class State> int measure_curand() {
    int blocks = blocks_to_fill_card();
    thrust::device_vector<State> states(blocks * BLOCK);
    thrust::device_vector<Sums> total(1);
    seed_states<<<blocks, BLOCK>>>(states.data().get());
    return measure(blocks * BLOCK, 0, 0, [&](Count each) {
        total[0] = Sums{0, 0};
        simulate<Workload><<<blocks, BLOCK>>>(states.data().get(), each, total.data().get());
        return Sums(total[0]);
    });
}

template <class Workload> int measure_thrust() {
    int chunks = 16 * blocks_to_fill_card() * BLOCK;
    thrust::counting_iterator<int> first(0);
    return measure(chunks, 0, 0, [&](Count each) {
        return thrust::transform_reduce(first, first + chunks, Chunk<Workload>{each}, Sums{0, 0}, Add());
    });
}

int measure_sobol() {
    constexpr int BLOCKS = 256;
    curandDirectionVectors32_t *vectors = nullptr;
    curandGetDirectionVectors32(&vectors, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6);
    const unsigned *words = reinterpret_cast<const unsigned *>(vectors);
    thrust::device_vector<unsigned> directions(words, words + 32 * KEISTER_DIM);
    return measure(REPLICATES * BLOCKS * BLOCK, REPLICATES, (1ll << 31) / (BLOCKS * BLOCK), [&](Count each) {
        thrust::device_vector<Sums> replicates(REPLICATES, Sums{0, 0});
        keister<<<dim3(BLOCKS, REPLICATES), BLOCK>>>(directions.data().get(), each, replicates.data().get());
        Sums sums = {0, 0};
        for (Sums replicate : replicates) {
            double mean = pow(M_PI, 4) * replicate.sum / (BLOCKS * BLOCK * each);
            sums = sums + Sums{mean, mean * mean};
        }
        return sums;
    });
}

template <class Workload> int measure_peer(const std::string &peer) {
    if (peer == "curand-xorwow") return measure_curand<Workload, curandStateXORWOW_t>();
    if (peer == "curand-philox") return measure_curand<Workload, curandStatePhilox4_32_10_t>();
    if (peer == "thrust") return measure_thrust<Workload>();
    return 2;
}

int main(int argc, char **argv) try {
    std::string peer = argc == 3 ? argv[1] : "", workload = argc == 3 ? argv[2] : "";
    if (workload == "pi") return measure_peer<Pi>(peer);
    if (workload == "pi32") return measure_peer<Pi32>(peer);
    if (workload == "genz") return measure_peer<Genz>(peer);
    if (workload == "asian") return measure_peer<Asian>(peer);
    if (workload == "beam") return measure_peer<Beam>(peer);
    return workload == "keister" && peer == "curand-sobol" ? measure_sobol() : 2;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
}
