// Exact search. Macros: CELLS, the seed length or 0 for stored vectors, and POWERS_OF_TWO.
//
// Vectors lie in tiles of 256 items, as [tile][chunk of 128 bits][item]. Each tile ends with the
// items' counts of ones. Seeds lie one after another. A match is a key, distance << 32 | index, so
// that the smallest key is the nearest item, and the lower index among equals.

constexpr int THREADS = 256, TILE = THREADS;

__device__ __forceinline__ u64 tile_size(u64 chunks) { return chunks * TILE + TILE / 4; }

// Where matches go. With no room for a list, each query's bound is lowered to its best match.
struct Sink {
    u64* bounds;
    u64* list;  // A count, then a query and a key for each match within its bound.
    u64 room;
    u64 first;  // The index of the first item.

    __device__ u64 bound(u64 query) const { return *(volatile u64*)(bounds + query); }

    __device__ __noinline__ void offer(u64 query, u64 item, u32 distance) const {
        u64 key = (u64)distance << 32 | (first + item);
        if (key > bound(query)) return;
        if (room == 0) {
            atomicMin(bounds + query, key);
        } else if (u64 at = atomicAdd(list, 1); at < room) {
            list[1 + 2 * at] = query;
            list[2 + 2 * at] = key;
        }
    }
};

#if CELLS
constexpr int WORDS = (CELLS + 31) / 32;

__device__ __forceinline__ u32 low_bits(int count) {
    return count >= 32 ? ~0u : count <= 0 ? 0 : (1u << count) - 1;
}

// Short rings unroll into registers, where a step of 1 is a few funnel shifts.
#if CELLS <= 1024
#define EACH_WORD(word) UNROLL for (int word = 0; word < WORDS; word++)
#else
#define EACH_WORD(word) _Pragma("unroll 1") for (int word = 0; word < WORDS; word++)
#endif

struct Ring {
    u32 cells[WORDS];
    int reach = 1 % CELLS, row = 0;

    __device__ Ring(const uint4* seeds, u64 item) {
        EACH_WORD(word) cells[word] = ((const u32*)seeds)[item * ((CELLS + 63) / 64 * 2) + word];
    }

    __device__ __forceinline__ u32 window(int start) const {
        int word = start / 32;
        u32 bits = __funnelshift_r(cells[word], word + 1 < WORDS ? cells[word + 1] : 0, start % 32);
        return start + 32 > CELLS ? bits | cells[0] << (CELLS - start) : bits;
    }

    __device__ __forceinline__ void advance() {
        int away = POWERS_OF_TWO ? reach : 1 % CELLS;
        u32 next[WORDS];
        EACH_WORD(word) {
            u32 left = window((32 * word + CELLS - away) % CELLS);
            next[word] = (left ^ window((32 * word + away) % CELLS)) & low_bits(CELLS - 32 * word);
        }
        EACH_WORD(word) cells[word] = next[word];
        if (row++ > 0) reach = 2 * reach % CELLS;
    }
};

// `query` is cut into rows, each filled to whole chunks.
__device__ __forceinline__ u32 distance_to(const uint4* seeds, u64 item, const uint4* query, int dim) {
    Ring ring(seeds, item);
    const u32* row = (const u32*)__builtin_assume_aligned(query, 16);
    u32 distance = 0;
    _Pragma("unroll 4") for (; dim >= CELLS; dim -= CELLS, row += (WORDS + 3) / 4 * 4) {
        EACH_WORD(word) distance += __popc(ring.cells[word] ^ row[word]);
        ring.advance();
    }
    if (dim > 0) EACH_WORD(word) distance += __popc((ring.cells[word] & low_bits(dim - 32 * word)) ^ row[word]);
    return distance;
}

// Grows seeds into tiles, one item a thread.
KERNEL void expand(const uint4* __restrict__ seeds, u64 items, u64 dim, u64 chunks, uint4* __restrict__ tiles) {
    Ring ring(seeds, min((u64)blockIdx.x * TILE + threadIdx.x, items - 1));
    uint4 *tile = tiles + blockIdx.x * tile_size(chunks), chunk = {};
    u32 pending = 0, used = 0, written = 0, weight = 0;
    auto write = [&](u32 word) {
        chunk = {chunk.y, chunk.z, chunk.w, word};
        weight += __popc(word);
        if (++written % 4 == 0) tile[(written / 4 - 1) * TILE + threadIdx.x] = chunk;
    };
    auto push = [&](u32 bits, int count) {
        pending |= bits << used;
        if (used + count >= 32) {
            write(pending);
            pending = __funnelshift_l(bits, 0, used);
        }
        used = (used + count) % 32;
    };
    int left = dim;
    for (; left >= CELLS; left -= CELLS, ring.advance()) {
        EACH_WORD(word) push(ring.cells[word], min(32, CELLS - 32 * word));
    }
    EACH_WORD(word) push(ring.cells[word] & low_bits(left - 32 * word), max(0, min(32, left - 32 * word)));
    for (; written < 4 * chunks; pending = 0) write(pending);
    ((u32*)(tile + chunks * TILE))[threadIdx.x] = weight;
}
#else
__device__ __forceinline__ u32 distance_to(const uint4* tiles, u64 item, const uint4* query, int dim) {
    int chunks = (dim + 511) / 512 * 4;
    const uint4* chunk = tiles + item / TILE * tile_size(chunks) + item % TILE;
    u32 distance = 0;
    _Pragma("unroll 4") for (int at = 0; at < chunks; at++) distance += ones(chunk[at * TILE] ^ query[at]);
    return distance;
}
#endif

// For a few queries: one item a thread, and one query a row of blocks.
KERNEL void scan(const uint4* __restrict__ source, u64 items, u64 dim, const uint4* __restrict__ queries,
                 u64 query_chunks, u64* bounds, u64* list, u64 room, u64 first) {
    Sink sink = {bounds, list, room, first};
    u64 item = (u64)blockIdx.x * THREADS + threadIdx.x;
    u32 distance = distance_to(source, min(item, items - 1), queries + blockIdx.y * query_chunks, dim);
    u32 key = distance << 5 | threadIdx.x % 32;
    bool best_of_warp = key == __reduce_min_sync(~0u, key);
    if (item < items && (room > 0 || best_of_warp)) sink.offer(blockIdx.y, item, distance);
}

// For many queries, in tiles of 128: a block takes one tile of each kind, and each of its warps 64
// queries and 64 items. The distance is |query| + |item| - 2 |query & item|. Copies run three
// stages ahead of the tensor cores.
constexpr int QUERIES = 128, STAGES = 4, STAGE_CHUNKS = 4, STAGE = STAGE_CHUNKS * (TILE + QUERIES);

__device__ __forceinline__ void copy_async(uint4* shared, const uint4* global) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(shared)), "l"(global) : "memory");
}

// Each eight lanes name the rows of one 8 x 128-bit matrix, and every lane gets a word of each.
__device__ __forceinline__ uint4 load_matrices(const uint4* row) {
    uint4 words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"((u32)__cvta_generic_to_shared(row)) : "memory");
    return words;
}

KERNEL __launch_bounds__(THREADS) void compare(const uint4* __restrict__ tiles, u64 items, u64 chunks,
        const uint4* __restrict__ queries, const u32* __restrict__ query_ones, u64 count,
        u64* bounds, u64* list, u64 room, u64 first) {
    extern __shared__ uint4 stages[];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, steps = chunks / STAGE_CHUNKS;
    const int my_queries = warp / 4 * 64, my_items = warp % 4 * 64;
    const uint4* tile = tiles + blockIdx.y * tile_size(chunks);
    const uint4* query_tile = queries + blockIdx.x * chunks * QUERIES;

    auto fetch = [&](int step) {
        uint4* stage = stages + step % STAGES * STAGE;
        if (step < steps) {
            UNROLL for (int at = 0; at < STAGE_CHUNKS * TILE; at += THREADS)
                copy_async(stage + at + threadIdx.x, tile + step * STAGE_CHUNKS * TILE + at + threadIdx.x);
            UNROLL for (int at = 0; at < STAGE_CHUNKS * QUERIES; at += THREADS)
                copy_async(stage + STAGE_CHUNKS * TILE + at + threadIdx.x, query_tile + step * STAGE_CHUNKS * QUERIES + at + threadIdx.x);
        }
        asm volatile("cp.async.commit_group;");
    };

    int shared[4][8][4] = {};
    for (int step = 0; step < STAGES - 1; step++) fetch(step);
    // What the end needs is read now, behind the copies. An old bound only lets more through.
    __shared__ int item_ones[TILE], offsets[QUERIES], limits[QUERIES];
    Sink sink = {bounds, list, room, first};
    const bool real = (u64)blockIdx.y * TILE + threadIdx.x < items;
    item_ones[threadIdx.x] = real ? ((const u32*)(tile + chunks * TILE))[threadIdx.x] : -1;
    if (u64 query = (u64)blockIdx.x * QUERIES + threadIdx.x; threadIdx.x < QUERIES) {
        offsets[threadIdx.x] = query < count ? query_ones[query] : 0;
        limits[threadIdx.x] = query < count ? (int)min(sink.bound(query) >> 32, 1ull << 24) - offsets[threadIdx.x] : -(1 << 30);
    }

    // A stage is two products deep. The operands of each are loaded while the one before it runs.
    uint4 a[2][4], b[2][4];
    auto load = [&](int step, int half) {
        const uint4* stage = stages + step % STAGES * STAGE;
        UNROLL for (int at = 0; at < 4; at++) {
            a[half][at] = load_matrices(stage + STAGE_CHUNKS * TILE + (2 * half + lane / 16) * QUERIES + my_queries + 16 * at + lane % 16);
            b[half][at] = load_matrices(stage + (2 * half + lane / 8 % 2) * TILE + my_items + 16 * at + lane / 16 * 8 + lane % 8);
        }
    };
    auto multiply = [&](int half) {
        UNROLL for (int m = 0; m < 4; m++) UNROLL for (int n = 0; n < 4; n++) {
            count_shared_ones(shared[m][2 * n], a[half][m], b[half][n].x, b[half][n].y);
            count_shared_ones(shared[m][2 * n + 1], a[half][m], b[half][n].z, b[half][n].w);
        }
    };
    auto await_stage = [] {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
    };
    await_stage();
    load(0, 0);
    for (int step = 0; step < steps; step++) {
        load(step, 1);
        fetch(step + STAGES - 1);
        multiply(0);
        await_stage();
        load(min(step + 1, steps - 1), 0);
        multiply(1);
    }

    // A lane holds 16 items for each of 8 queries. Their places ride in the low bits of the scores.
    const u64 tile_start = (u64)blockIdx.y * TILE + my_items;
    int bases[16], scales[16];
    UNROLL for (int at = 0; at < 16; at++) {
        int place = at / 2 * 8 + lane % 4 * 2 + at % 2, ones = item_ones[my_items + place];
        bases[at] = ones < 0 ? 0x7fffffff : ones * 64 + place;
        scales[at] = ones < 0 ? 0 : -128;
    }
    UNROLL for (int row = 0; row < 8; row++) {
        const int query = my_queries + 8 * row + lane / 4, limit = limits[query];
        auto score = [&](int at) { return bases[at] + scales[at] * shared[row / 2][at / 2][row % 2 * 2 + at % 2]; };
        auto offer = [&](int score) {
            if (score >> 6 <= limit) sink.offer(blockIdx.x * QUERIES + query, tile_start + (score & 63), offsets[query] + (score >> 6));
        };
        int best = 0x7fffffff;
        UNROLL for (int at = 0; at < 16; at++) best = min(best, score(at));
        if (room == 0) {
            offer(best);
        } else if (best >> 6 <= limit) {
            UNROLL for (int at = 0; at < 16; at++) offer(score(at));
        }
    }
}
