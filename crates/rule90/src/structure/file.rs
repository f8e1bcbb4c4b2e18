//! What a structure puts in its file: its vector, its codebooks, and its contents if they were given.

use bytemuck::cast_slice;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::bundle::Bundle;
use super::contents::Contents;
use super::layout::{KEYS, Layout, Term};
use super::{Structure, Total, ngrams, record, sequence, tree};
use crate::file::{self, Opened, Parcel, Save, Tensor};
use crate::limits::{MAX_NESTING, check_memory};
use crate::model::binary::largest_magnitude;
use crate::model::file::object_name;
use crate::{CodebookOf, Factorable, Result};

#[derive(Serialize, Deserialize)]
struct Settings<D> {
    #[serde(flatten)]
    layout: Layout,
    #[serde(skip_serializing_if = "Option::is_none")]
    reach: Option<D>,
}

/// The tensor that holds the second codebook, if that is saved.
fn second_book(layout: Layout) -> Option<&'static str> {
    match layout {
        Layout::Record => Some("roles"),
        Layout::StateMachine => Some("tokens"),
        _ => None,
    }
}

impl<M: Factorable> Save for Structure<M> {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let bundle @ &Bundle { layout, ref vector, reach, .. } = self.bundle();
        let mut tensors = vec![
            M::tensor("vector", vector.units(), vector.dim()),
            self.book().nested("codebook")?,
        ];
        tensors
            .extend(second_book(layout).map(|name| bundle.books[KEYS].nested(name)).transpose()?);
        let plain = tensors.len();
        tensors.extend(self.sums().map(|sums| Tensor::list("sums", Dtype::F64, cast_slice(sums))));
        if bundle.is_given {
            let entries = &bundle.contents()?.entries;
            let rows = entries.iter().map(|entry| {
                let Term { slot, item } = &entry.term;
                let row = [entry.count as usize, *item, slot.len()]
                    .into_iter()
                    .chain(slot.iter().copied());
                Vec::from_iter(row.map(|number| number as u64))
            });
            let len = entries.iter().map(|entry| 3 + entry.term.slot.len()).sum();
            tensors.push(Tensor::joined("terms", Dtype::U64, len, rows)?);
        }
        if !bundle.children.is_empty() {
            let files = bundle.children.iter().map(|(_, child)| child.to_bytes());
            let files = files.collect::<Result<Vec<_>>>()?;
            let places = bundle
                .children
                .iter()
                .zip(&files)
                .map(|(child, file)| [child.0 as u64, file.len() as u64]);
            tensors.push(Tensor::joined("child_roles", Dtype::U64, 2 * files.len(), places)?);
            tensors.push(Tensor::joined(
                "children",
                Dtype::U8,
                files.iter().map(Vec::len).sum(),
                files,
            )?);
        }
        let is_first_version = match layout {
            Layout::Set => reach.is_some(),
            Layout::Graph { .. } | Layout::StateMachine => false,
            _ => tensors.len() == plain,
        };
        let (version, object) =
            (if is_first_version { 1 } else { 3 }, object_name::<M>("structure"));
        Parcel::of_version(version, &object, Settings { layout, reach }, tensors)
    }
}

impl<M: Factorable> Structure<M> {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        Self::open_within(file, 0)
    }

    /// The structure in a file that lies so many `levels` deep in others.
    fn open_within(file: &Opened, levels: usize) -> Result<Self> {
        file.check_object(&object_name::<M>("structure"))?;
        let (Settings { layout, reach }, book) =
            (file.settings()?, &CodebookOf::open_nested(file, "codebook")?);
        let mut keys =
            second_book(layout).map(|name| CodebookOf::open_nested(file, name)).transpose()?;
        match layout {
            Layout::Record => _ = record::layout(book)?,
            Layout::Sequence { length } => _ = sequence::layout(book, length)?,
            Layout::Ngrams { n } => _ = ngrams::layout(book, n)?,
            Layout::Tree { depth, seed } => keys = Some(tree::layout(book, depth, seed)?.1),
            _ => {}
        }
        let vector = M::from_tensor(file, "vector", book.dim(), book.modulus())?;
        let sums = file.has("sums").then(|| file.list::<f64>("sums")).transpose()?;
        let fit =
            |sums: &Vec<f64>| sums.len() == vector.width() && largest_magnitude(sums).is_finite();
        verify!(sums.as_ref().is_none_or(fit), "its sums do not fit its vector");
        let mut bundle =
            Bundle::unread(layout, [book, keys.as_ref().unwrap_or(book)], Total { vector, sums })?;
        bundle.reach = reach.filter(|_| layout == Layout::Set);
        if file.has("terms") {
            (bundle.contents, bundle.is_given) =
                (open_terms(file, layout, bundle.sizes())?.into(), true);
        }
        if layout == Layout::Record && file.has("children") {
            verify!(levels < MAX_NESTING, "its structures are nested more than {MAX_NESTING} deep");
            let mut rest = file.bytes("children")?;
            for &[role, size] in file.numbers::<u64>("child_roles")?.as_chunks().0 {
                let bytes =
                    rest.split_off(..size as usize).filter(|_| role < bundle.sizes()[KEYS] as u64);
                let bytes = file::Contents::Memory(
                    bytes.ok_or_else(|| damaged!("its children do not fit their roles"))?.into(),
                );
                bundle
                    .children
                    .push((role as usize, Self::open_within(&Opened::new(&bytes)?, levels + 1)?));
            }
        }
        Ok(Self::of(bundle.into()))
    }
}

fn open_terms(file: &Opened, layout: Layout, sizes: [usize; 2]) -> Result<Contents> {
    let numbers = file.numbers::<u64>("terms")?;
    check_memory(numbers.len(), 48)?;
    let (mut rest, mut terms) = (&numbers[..], Vec::new());
    while let [count @ 1..=0x4000_0000, item, length, after @ ..] = rest
        && let Some((slot, after)) = after.split_at_checked(*length as usize)
    {
        let slot = Vec::from_iter(slot.iter().map(|&part| part as usize));
        terms.push((Term::new(slot, *item as usize), *count as u32));
        rest = after;
    }
    let contents = Contents::given(terms, 1 << 30);
    let terms = contents.entries.iter().map(|entry| &entry.term);
    let is_whole = match layout {
        Layout::Sequence { length } => {
            terms.clone().map(|term| &term.slot[..]).eq((0..length).map(|at| [at]))
        }
        _ => true,
    };
    verify!(
        rest.is_empty() && is_whole && layout.allows(sizes, terms),
        "its terms do not fit its codebooks"
    );
    Ok(contents)
}
