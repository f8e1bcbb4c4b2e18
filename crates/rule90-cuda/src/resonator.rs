//! Resonators. `kernels/resonator.cu` describes the layouts.

use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN as MOST_SHARED;
use rule90_core::{Rows, bits};

use crate::card::Buffer;
use crate::search::count_ones;
use crate::{Card, Program, Result};

/// Problems that a block runs at a time.
pub(crate) const SLOTS: usize = 32;
/// Problems in a tile of the tensor cores. With fewer, an iteration gets no shorter.
const TILE: usize = 8;
/// Bytes of queries that go to the card in one copy. Gathering a whole large batch first would
/// spend longer on fresh pages of memory than on the copy.
const COPY_BYTES: usize = 1 << 20;
/// The settings that the sparse resonator goes through in turn.
pub const PHASES: usize = 4;

/// Signed bytes in a weight. No weight is more than `dim + 128` from zero.
pub(crate) fn digits(dim: usize) -> usize {
    (1..4).find(|digits| dim + 128 < 127 << (8 * (digits - 1))).unwrap_or(4)
}

/// The sparse resonator's settings, as the `rule90` crate defines them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Gate<'a> {
    pub seed: u64,
    pub epoch: u64,
    pub lift: u32,
    pub shift: u32,
    pub noise: [u32; PHASES],
    pub keep: &'a [[u32; PHASES]],
}

/// One query to factorize.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// Its whole blocks.
    pub query: &'a [u64],
    /// The run stops when the guess, or its complement, comes this close.
    pub close: u32,
    /// The most iterations; at least 1.
    pub iterations: u64,
}

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The guess came close enough.
    Close,
    /// The estimates came back to an earlier state.
    Cycle,
    /// The iterations were used up.
    Iterations,
    /// The caller asked.
    Stopped,
}

/// The best guess of one run.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// An item of each codebook.
    pub indices: Vec<usize>,
    /// From the query to their product or its complement.
    pub distance: u32,
    /// Iterations that were run.
    pub iterations: u64,
    /// Why it stopped.
    pub ending: Ending,
}

/// Codebooks on the card, by rows and by columns.
pub struct Network {
    dim: usize,
    sizes: Vec<usize>,
    vectors: Buffer,
    columns: Buffer,
    /// Each row's count of ones.
    ones: Buffer,
    start: Buffer,
}

impl Network {
    /// The most items in a codebook: sums over more could overflow 32 bits.
    pub const MAX_ITEMS: usize = 1 << 15;

    /// Copies the vectors of each codebook to the card, with the estimates that runs `start` from.
    pub fn new(card: &Card, dim: usize, books: &[Rows], start: Rows) -> Result<Self> {
        let (words, sizes) =
            (bits::padded_words(dim), books.iter().map(|book| book.len()).collect::<Vec<_>>());
        assert!(start.len() == books.len() && start.stride() == words);
        assert!(
            books
                .iter()
                .all(|book| book.stride() == words && (1..=Self::MAX_ITEMS).contains(&book.len()))
        );
        let bytes = sizes.iter().map(|size| 8 * words * size.next_multiple_of(32)).sum();
        let (mut vectors, mut columns, mut offset) =
            (card.allocate(bytes)?, card.allocate(bytes)?, 0);
        let mut ones = Vec::new();
        for book in books {
            let filled = book.len().next_multiple_of(32);
            let mut by_columns = vec![0_u8; 8 * words * filled];
            // The rows that fill the last group are zeros.
            vectors.write(offset, &by_columns)?;
            vectors.write(offset, book.words())?;
            for (item, row) in book.iter().enumerate() {
                for (column, &byte) in bytemuck::cast_slice::<u64, u8>(row).iter().enumerate() {
                    by_columns
                        [column / 8 * 8 * filled + item / 32 * 256 + column % 8 * 32 + item % 32] =
                        byte;
                }
            }
            columns.write(offset, &by_columns)?;
            offset += by_columns.len();
            let first = ones.len();
            ones.resize(first + filled, 0);
            count_ones(*book, &mut ones[first..]);
        }
        let (ones, start) = (card.upload(&ones)?, card.upload(start.words())?);
        Ok(Self { dim, sizes, vectors, columns, ones, start })
    }

    /// The sizes of the kernel's `Work` and `Memory`.
    pub(crate) fn block_bytes(dim: usize, sizes: &[usize]) -> [usize; 2] {
        let (chunks, largest) =
            (bits::padded_words(dim) / 2, sizes.iter().max().unwrap_or(&0).next_multiple_of(32));
        let work = 16 * ((chunks | 4) + chunks + 1)
            + 4 * (largest + 4)
            + digits(dim) * (largest | 32)
            + 12
            + 4 * sizes.len();
        [SLOTS * work, SLOTS * 2 * sizes.len() * 16 * chunks]
    }

    /// Runs the sparse resonator if there is a `gate`, and else the classic one. Once `stop` says so,
    /// every problem ends with its next iteration.
    pub fn run(
        &self,
        card: &Card,
        gate: Option<Gate>,
        problems: &[Problem],
        stop: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<Outcome>> {
        let (factors, words) = (self.sizes.len(), bits::padded_words(self.dim));
        assert!(
            problems.iter().all(|problem| problem.query.len() == words)
                && gate.is_none_or(|gate| gate.keep.len() == factors)
        );
        let [work, memory] = Self::block_bytes(self.dim, &self.sizes);
        let fitting = card.attribute(MOST_SHARED)? / (work + 1024);
        let (in_shared, sparse) = (fitting > 0, gate.is_some());
        let program = Program::resonator(self.dim, &self.sizes, sparse, fitting);
        let kernel = card.kernel(&program, "resonate", if in_shared { work } else { 0 })?;
        let affordable = (card.free_bytes()? / 2 / (work + memory)).max(1);
        let blocks = kernel.resident_blocks()?.min(problems.len().div_ceil(TILE)).min(affordable);

        // The control words, the problems, the gate and the queries share one buffer.
        let mut input = vec![0_u64; 2];
        input
            .extend(problems.iter().flat_map(|problem| [problem.close.into(), problem.iterations]));
        let gate_at = 8 * input.len();
        if let Some(Gate { seed, epoch, lift, shift, noise, keep }) = gate {
            input.extend(
                [seed, epoch].into_iter().chain(
                    [lift, shift]
                        .iter()
                        .chain(&noise)
                        .chain(keep.as_flattened())
                        .map(|&each| each.into()),
                ),
            );
        }
        let queries_at = 8 * input.len();

        let [given, results, .., spare] = &mut *card.lock();
        let given = card.reserve(given, queries_at + 8 * words * problems.len())?;
        let mut written = 0;
        for problems in problems.chunks(COPY_BYTES.div_ceil(8 * words)) {
            problems.iter().for_each(|problem| input.extend_from_slice(problem.query));
            given.write(written, &input)?;
            written += 8 * input.len();
            input.clear();
        }
        let fields = 4 + factors;
        let results = card.reserve(results, 4 * fields * problems.len())?;
        let spare = card.reserve(spare, blocks * (memory + work))?;
        let arguments = [
            self.vectors.at(0),
            self.columns.at(0),
            self.start.at(0),
            given.at(gate_at),
            given.at(queries_at),
            given.at(16),
            problems.len() as u64,
            results.at(0),
            spare.at(0),
            spare.at(blocks * memory),
            given.at(0),
            self.ones.at(0),
        ];
        // SAFETY: the list follows the kernel's parameters, and each buffer was sized above. The
        // kernel asserts that its structures have the sizes used here.
        unsafe { kernel.launch((blocks, 1), &arguments) }?;
        card.wait(given, 8, stop)?;

        let outcome = |fields: &[u32]| Outcome {
            ending: [Ending::Close, Ending::Cycle, Ending::Iterations, Ending::Stopped]
                [fields[0] as usize],
            distance: fields[1],
            iterations: u64::from(fields[3]) << 32 | u64::from(fields[2]),
            indices: fields[4..].iter().map(|&index| index as usize).collect(),
        };
        Ok(results.read(0, fields * problems.len())?.chunks_exact(fields).map(outcome).collect())
    }
}
