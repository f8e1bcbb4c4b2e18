// The resonator's whole loop, with the same results as on the processor.
//
// Macros: DIM; FACTORS; SIZES, the items of each codebook; LARGEST, the most of those, filled to
// groups of 32; SPARSE; DIGITS, the bytes in a weight; IN_SHARED, whether `Work` fits there; and
// CREW, the lanes that serve a slot.
//
// A block has 32 slots, and a slot takes the next waiting problem when its own ends. The two matrix
// products run on tensor cores, with a column for each slot, in tiles of eight. A batch lasts as long
// as its slowest problem, so once none is waiting, those still running move to the first columns,
// and the other tiles are left out.

constexpr int SLOTS = 32, WARPS = SLOTS * CREW / 32;
constexpr int CHUNKS = (DIM + 511) / 512 * 4;
__device__ constexpr int ITEMS[FACTORS] = {SIZES};

// Codebooks of one size, the usual case, give every loop over their items a fixed length.
constexpr bool alike(int factor = 0) { return factor == FACTORS || (ITEMS[factor] == ITEMS[0] && alike(factor + 1)); }
__device__ __forceinline__ int items_of(int factor) {
    constexpr bool ALIKE = alike();
    return ITEMS[ALIKE ? 0 : factor];
}

enum Ending : u32 { CLOSE, CYCLE, ITERATIONS, STOPPED, RUNNING };
struct Problem { u64 close, iterations; };
struct Outcome { u32 ending, distance, iterations[2], indices[FACTORS]; };

constexpr int PHASES = 4;
struct Gate { u64 seed, epoch, lift, shift, noise[PHASES], keep[FACTORS][PHASES]; };

// `Work` has a row for each column of the products, and `Memory` one for each slot.
// The odd lengths of the rows keep the lanes of a warp in different banks.
struct Work {
    uint4 unbound[SLOTS][CHUNKS | 4];
    uint4 cleaned[SLOTS][CHUNKS + 1];
    int distances[SLOTS][LARGEST + 4];
    u8 digits[DIGITS][SLOTS][LARGEST | 32];
    i64 thresholds[SLOTS];
    int unbound_ones[SLOTS];
    u32 guesses[SLOTS][FACTORS];
};
struct Memory { uint4 estimates[SLOTS][FACTORS][CHUNKS], landmarks[SLOTS][FACTORS][CHUNKS]; };

static_assert(sizeof(Work) == WORK_BYTES && sizeof(Memory) == MEMORY_BYTES, "the host sizes the buffers");

// A distance and an item, in one number.
#if DIM < 1 << 18
typedef u32 Key;
#else
typedef u64 Key;
#endif

#define EACH_CHUNK(chunk) for (int base = 0, chunk = threadIdx.x % CREW; base < CHUNKS && chunk < CHUNKS; base += CREW, chunk += CREW)

// Runs `step` for the fewest tiles that hold so many columns. Their number is a constant there.
template <int N> struct Tiles { static constexpr int COUNT = N; };
template <class Step>
__device__ __forceinline__ void with_tiles(int columns, Step step) {
    if (columns > 16) step(Tiles<4>());
    else if (columns > 8) step(Tiles<2>());
    else step(Tiles<1>());
}

template <class T, class Join>
__device__ __forceinline__ T over_crew(T value, Join join) {
    UNROLL for (int apart = 1; apart < CREW; apart *= 2)
        value = join(value, __shfl_xor_sync(((1u << CREW) - 1) << (threadIdx.x % 32 / CREW * CREW), value, apart));
    return value;
}
template <class T> __device__ __forceinline__ T crew_sum(T value) { return over_crew(value, [](T a, T b) { return a + b; }); }
template <class T> __device__ __forceinline__ T crew_min(T value) { return over_crew(value, [](T a, T b) { return min(a, b); }); }

__device__ u64 stream(u64 state, u64 index) {
    u64 x = state + (index + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

__device__ __forceinline__ u32 scramble(u32 x) {
    x *= 0x9e3779b1;
    return (x ^ x >> 15) * 0x85ebca6b;
}

__device__ __forceinline__ u32 any_bits(uint4 a) { return a.x | a.y | a.z | a.w; }

// A crew writes the query that the next factor is read from, and counts its ones.
template <class Chunk>
__device__ __forceinline__ void write_unbound(Work& work, int column, Chunk chunk_at) {
    int count = 0;
    EACH_CHUNK(chunk) count += ones(work.unbound[column][chunk] = chunk_at(chunk));
    count = crew_sum(count);
    if (threadIdx.x % CREW == 0) work.unbound_ones[column] = count;
}

// The distance from each slot's unbound query to each item, as |query| + |item| - 2 |query & item|.
template <int TILES>
__device__ __forceinline__ void measure(Tiles<TILES>, Work& work, const uint4* __restrict__ vectors, const int* __restrict__ item_ones, int items) {
    const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    for (int first = threadIdx.x / 32 * 16; first < (items + 31) / 32 * 32; first += 16 * WARPS) {
        int sums[TILES][4] = {};
        const int own[2] = {item_ones[first + g], item_ones[first + g + 8]};
        _Pragma("unroll 5") for (int block = 0; block < CHUNKS / 4; block++) {
            const int chunk = 4 * block + t;
            uint4 upper = vectors[(u64)(first + g) * CHUNKS + chunk], lower = vectors[(u64)(first + g + 8) * CHUNKS + chunk];
            uint4 a[2] = {{upper.x, lower.x, upper.y, lower.y}, {upper.z, lower.z, upper.w, lower.w}};
            UNROLL for (int n = 0; n < TILES; n++) {
                uint4 b = work.unbound[8 * n + g][chunk];
                count_shared_ones(sums[n], a[0], b.x, b.y);
                count_shared_ones(sums[n], a[1], b.z, b.w);
            }
        }
        UNROLL for (int n = 0; n < TILES; n++) UNROLL for (int at = 0; at < 4; at++) {
            const int column = 8 * n + 2 * t + at % 2;
            work.distances[column][first + g + at / 2 * 8] = work.unbound_ones[column] + own[at / 2] - 2 * sums[n][at];
        }
    }
}

// Reads out a slot's likeliest item, and writes its weights as signed digits in base 256. Returns
// how many digits they need.
__device__ __forceinline__ int weigh(Work& work, int column, int factor, u64 iteration, const Gate* gate) {
    const int items = items_of(factor), filled = (items + 31) / 32 * 32;
    auto each_four = [&](auto visit) {
        _Pragma("unroll 4") for (int group = 0; group < filled; group += 4 * CREW) {
            const int first = group + threadIdx.x % CREW * 4;
            if (4 * CREW > 32 && first >= filled) break;
            int4& stored = (int4&)work.distances[column][first];
            int four[4] = {stored.x, stored.y, stored.z, stored.w};
            visit(first, four, stored);
        }
    };
    Key nearest = ~Key(0);
    int low = 1 << 30, high = -low, phase = SPARSE ? iteration / gate->epoch % PHASES : 0;
    u32 key = SPARSE ? stream(gate->seed, iteration * FACTORS + factor) : 0;
    int noise = SPARSE ? gate->noise[phase] : 0, scale = SPARSE && iteration > 0 && iteration % gate->epoch == 0 ? 0 : 16;
    each_four([&](int first, int (&four)[4], int4& stored) {
        UNROLL for (int at = 0; at < 4; at++) {
            u32 apart = min(four[at], DIM - four[at]), draw = scramble(key ^ (first + at)) >> 20;
            bool real = items == filled || first + at < items;
            if (real) nearest = min(nearest, (Key)apart * 0x8000 + first + at);
            four[at] = real ? scale * (DIM - 2 * four[at]) + (int)(draw * (2 * noise + 1) >> 12) - noise : -(1 << 30);
            if (real) low = min(low, four[at]), high = max(high, four[at]);
        }
        if (SPARSE) stored = {four[0], four[1], four[2], four[3]};
    });
    nearest = crew_min(nearest);
    if (threadIdx.x % CREW == 0) work.guesses[column][factor] = nearest % 0x8000;

    if (SPARSE) {
        // Bisects to the highest threshold that enough similarities reach.
        int keep = gate->keep[factor][phase];
        for (low = crew_min(low), high = -crew_min(-high); low < high;) {
            int middle = low + (high - low + 1) / 2, reached = 0;
            each_four([&](int, int (&four)[4], int4&) { UNROLL for (int at = 0; at < 4; at++) reached += four[at] >= middle; });
            reached = crew_sum(reached);
            if (reached >= keep) low = middle;
            if (reached <= keep) high = reached == keep ? middle : middle - 1;
        }
    }
    i64 total = 0;
    u32 used = 0;
    const int lift = SPARSE ? gate->lift : 0, shift = SPARSE ? gate->shift : 0;
    each_four([&](int first, int (&four)[4], int4&) {
        constexpr u32 BIAS = 0x80808080 >> 8 * (4 - DIGITS);
        int sum = 0;
        UNROLL for (int at = 0; at < 4; at++) {
            bool kept = SPARSE ? four[at] >= low : items == filled || first + at < items;
            int weight = !kept ? 0 : SPARSE ? (four[at] + lift) >> shift : DIM % 2 ? DIM - 2 * four[at] : DIM / 2 - four[at];
            sum += weight;
            used |= four[at] = (weight + BIAS) ^ BIAS;
        }
        total += sum;
        UNROLL for (int digit = 0; digit < DIGITS; digit++) {
            u32 pick = 0x40 + 0x11 * digit;
            (u32&)work.digits[digit][column][first] = __byte_perm(__byte_perm(four[0], four[1], pick), __byte_perm(four[2], four[3], pick), 0x5410);
        }
    });
    // A sum of signs is `total - 2 * count`: negative when the count is above half the total.
    total = crew_sum(total);
    if (threadIdx.x % CREW == 0) work.thresholds[column] = -(total >> 1) - 1;
    return (39 - __clz(used)) / 8;
}

// The sign of each slot's weighted sum of items, by 8-bit products. `columns` holds the items' bytes
// as [8 byte columns][32 items][column][item]. Masking bit j of each byte leaves it times 2^j,
// which changes no sign.
//
// Each digit of the weights takes a pass over the items. If they are PAIRED, there are two digits, and
// one pass does both: a tile then holds four slots, with their digits in neighbouring columns.
template <bool PAIRED, int TILES>
__device__ __forceinline__ void superpose(Tiles<TILES>, Work& work, const uint2* __restrict__ columns, int items, int digits) {
    // A step takes 32 items. Its bytes are loaded AHEAD steps early, to hide the wait. Four tiles
    // leave fewer registers for them.
    constexpr int DEPTH = TILES == 4 ? 4 : 8, AHEAD = LARGEST / 32 < DEPTH ? LARGEST / 32 : DEPTH;
    const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4, steps = (items + 31) / 32, passes = PAIRED ? 1 : digits;
    auto load = [&](int task, int step) { return columns[(min(task, 2 * CHUNKS - 1) * (u64)steps + min(step, steps - 1)) * 32 + threadIdx.x % 32]; };
    uint2 ahead[AHEAD];
    UNROLL for (int step = 0; step < AHEAD; step++) ahead[step] = load(threadIdx.x / 32, step);
    _Pragma("unroll 1") for (int task = threadIdx.x / 32; task < 2 * CHUNKS; task += WARPS) {
        int sums[4][TILES][4] = {};
        // Dropping a finished digit rounds down, which keeps the sign of the whole.
        auto begin_pass = [&](int pass) {
            UNROLL for (int n = 0; n < TILES; n++) UNROLL for (int at = 0; at < 2; at++) {
                const int digit = PAIRED ? at : pass;
                int part = *(volatile i64*)&work.thresholds[PAIRED ? 4 * n + t : 8 * n + 2 * t + at] >> 8 * digit;
                if (digit + 1 < digits) part &= 255;
                UNROLL for (int bit = 0; bit < 8; bit++) {
                    int& sum = sums[bit / 2][n][bit % 2 * 2 + at];
                    sum = (sum >> 8) + part * (1 << bit);
                }
            }
        };
        begin_pass(0);
        _Pragma("unroll 1") for (int pass = 0; pass < passes; pass++) {
            if (pass > 0) begin_pass(pass);
            _Pragma("unroll 1") for (int first = 0; first < steps; first += AHEAD) {
                const bool last = first + AHEAD >= steps;
                UNROLL for (int at = 0; at < AHEAD; at++) {
                    const uint2 a = ahead[at];
                    ahead[at] = load(last && pass + 1 == passes ? task + WARPS : task, last ? at : first + AHEAD + at);
                    if (first + at >= steps) continue;
                    uint2 b[TILES];
                    UNROLL for (int n = 0; n < TILES; n++)
                        b[n] = (uint2&)work.digits[PAIRED ? g % 2 : pass][PAIRED ? 4 * n + g / 2 : 8 * n + g][32 * (first + at) + 8 * t];
                    UNROLL for (int m = 0; m < 4; m++) UNROLL for (int n = 0; n < TILES; n++) {
                        const u32 even = 0x01010101u << 2 * m, odd = even << 1;
                        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                            : "+r"(sums[m][n][0]), "+r"(sums[m][n][1]), "+r"(sums[m][n][2]), "+r"(sums[m][n][3])
                            : "r"(a.x & even), "r"(a.x & odd), "r"(a.y & even), "r"(a.y & odd), "r"(b[n].x), "r"(b[n].y));
                    }
                }
            }
        }
        const int byte = 8 * task + g;
        const u32 real = (1 << max(0, min(8, DIM - 8 * byte))) - 1;
        UNROLL for (int n = 0; n < TILES; n++) UNROLL for (int at = 0; at < (PAIRED ? 1 : 2); at++) {
            u32 below = 0;
            UNROLL for (int bit = 7; bit >= 0; bit--) {
                const int* sum = &sums[bit / 2][n][bit % 2 * 2];
                below = __funnelshift_l(PAIRED ? (sum[0] >> 8) + sum[1] : sum[at], below, 1);
            }
            ((u8*)work.cleaned[PAIRED ? 4 * n + t : 8 * n + 2 * t + at])[byte] = ~below & real;
        }
    }
}

// `control` holds how many problems were taken after each slot's first, and a flag that the host sets
// to stop the run.
KERNEL __launch_bounds__(SLOTS * CREW, 16 / CREW) void resonate(
        const uint4* __restrict__ vectors, const uint4* __restrict__ columns, const uint4* __restrict__ start,
        const Gate* __restrict__ gate, const uint4* __restrict__ queries, const Problem* __restrict__ problems,
        u64 count, Outcome* outcomes, Memory* memories, Work* works, u64* control, const int* __restrict__ item_ones) {
    extern __shared__ uint4 shared[];
    __shared__ int digits;
    // A bit for each slot that has a problem.
    __shared__ u32 running;
    Work& work = IN_SHARED ? *(Work*)shared : works[blockIdx.x];
    const int slot = threadIdx.x / CREW;
    const bool leader = threadIdx.x % CREW == 0;
    uint4 (&estimates)[FACTORS][CHUNKS] = memories[blockIdx.x].estimates[slot];
    uint4 (&landmarks)[FACTORS][CHUNKS] = memories[blockIdx.x].landmarks[slot];
    // The first problems are dealt out in turn, so that few of them spread over many blocks.
    u64 problem = (u64)slot * gridDim.x + blockIdx.x, iteration = 0;
    u32 best = 0, ending = RUNNING;
    // Negative before the slot's first problem, and SLOTS until a new problem has been given one.
    int column = -1;
    if (threadIdx.x == 0) digits = 1, running = ~0u;
    __syncthreads();

    while (true) {
        if (column < 0 || (ending != RUNNING && problem < count)) {
            if (column >= 0) problem = crew_sum(leader ? atomicAdd(control, 1) : 0) + (u64)SLOTS * gridDim.x;
            if (leader && problem >= count) atomicAnd(&running, ~(1u << slot));
            iteration = 0, best = ~0u, column = SLOTS;
            EACH_CHUNK(chunk) for (int factor = 0; factor < FACTORS; factor++)
                estimates[factor][chunk] = landmarks[factor][chunk] = start[factor * CHUNKS + chunk];
        }
        __syncthreads();
        const int used = __popc(running), before = __popc(running & ((1u << slot) - 1));
        if (used == 0) return;
        // A slot that fills up a tile runs the last problem along, and reports nothing.
        const int place = problem < count ? before : used + slot - before;
        const bool in_tile = place < (used > 16 ? 32 : used > 8 ? 16 : 8);
        if (place != column) {
            column = place;
            write_unbound(work, column, [&](int chunk) {
                uint4 unbound = queries[min(problem, count - 1) * CHUNKS + chunk];
                for (int factor = 1; factor < FACTORS; factor++) unbound = unbound ^ estimates[factor][chunk];
                return unbound;
            });
        }

        u32 moved = 0, strayed = 0;
        const bool is_landmark = (iteration & (iteration + 1)) == 0;
        _Pragma("unroll 1") for (u64 factor = 0, first = 0; factor < FACTORS; first += (items_of(factor++) + 31) / 32 * 32) {
            __syncthreads();
            with_tiles(used, [&](auto tiles) { measure(tiles, work, vectors + first * CHUNKS, item_ones + first, items_of(factor)); });
            __syncthreads();
            int needed = in_tile ? weigh(work, column, factor, iteration, gate) : 0;
            if (needed > 1 && problem < count) atomicMax(&digits, needed);
            __syncthreads();
            const uint2* bytes = (const uint2*)(columns + first * CHUNKS);
            if (DIGITS > 1 && digits == 2 && used <= 4) with_tiles(2 * used, [&](auto tiles) { superpose<true>(tiles, work, bytes, items_of(factor), 2); });
            else with_tiles(used, [&](auto tiles) { superpose<false>(tiles, work, bytes, items_of(factor), digits); });
            __syncthreads();
            if (threadIdx.x == 0) digits = 1;
            if (problem < count) write_unbound(work, column, [&](int chunk) {
                // The loads go first, so that they wait together.
                const uint4 cleaned = work.cleaned[column][chunk];
                const uint4 next = FACTORS > 1 ? estimates[(factor + 1) % FACTORS][chunk] : cleaned;
                if (!SPARSE) {
                    moved |= any_bits(cleaned ^ estimates[factor][chunk]);
                    strayed |= any_bits(cleaned ^ landmarks[factor][chunk]);
                    if (is_landmark) landmarks[factor][chunk] = cleaned;
                }
                estimates[factor][chunk] = cleaned;
                return work.unbound[column][chunk] ^ cleaned ^ next;
            });
        }
        if (problem >= count) continue;

        // Binds the guess again, and measures it against the query.
        const bool stopped = crew_sum(leader ? ((volatile u32*)control)[2] : 0);
        u32 distance = 0;
        EACH_CHUNK(chunk) {
            uint4 product = queries[problem * CHUNKS + chunk];
            u64 first = 0;
            UNROLL for (int factor = 0; factor < FACTORS; first += (items_of(factor++) + 31) / 32 * 32)
                product = product ^ vectors[(first + work.guesses[column][factor]) * CHUNKS + chunk];
            distance += ones(product);
        }
        distance = crew_sum(distance);
        distance = min(distance, DIM - distance);
        const bool cycled = !SPARSE && (crew_sum<int>(moved != 0) == 0 || crew_sum<int>(strayed != 0) == 0);
        iteration++;
        ending = distance <= problems[problem].close ? CLOSE : cycled ? CYCLE
            : iteration >= problems[problem].iterations ? ITERATIONS : stopped ? STOPPED : RUNNING;
        if (leader && (distance < best || ending != RUNNING)) {
            Outcome& outcome = outcomes[problem];
            if (distance < best) for (int factor = 0; factor < FACTORS; factor++) outcome.indices[factor] = work.guesses[column][factor];
            outcome.ending = ending, outcome.distance = min(best, distance);
            outcome.iterations[0] = iteration, outcome.iterations[1] = iteration >> 32;
        }
        best = min(best, distance);
    }
}
