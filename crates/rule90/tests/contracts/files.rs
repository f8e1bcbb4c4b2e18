//! Saving loses nothing, and damage is noticed.

use rule90::Result;
use rule90::any::{Held, Listed};
use rule90::io::{Object, Save};
use rule90::structure::{Record, Set, Structure};

use crate::books;

contracts! {
    with residues:
    what_is_saved_opens_whole(len in 0..20_usize, dim in 1..300_usize);
    structures_are_saved_with_their_codebooks(dim in 1000..1100_usize);
}

/// What the file of `object` holds, after checking that a damaged one does not open.
fn reopened<M: Listed>(object: &impl Save, seed: u64) -> Result<Held<M>> {
    let bytes = object.to_bytes()?;
    let (mut flipped, place) = (bytes.clone(), seed as usize % bytes.len());
    flipped[place] ^= 1 << (seed % 7);
    assert!(Object::from_bytes(&flipped).is_err() && Object::from_bytes(&bytes[..place]).is_err());
    let opened = Object::from_bytes(&bytes)?;
    assert_eq!((opened.model(), opened.to_bytes()?), (M::MODEL, bytes));
    Ok(M::held(opened).expect("it is of the same model"))
}

fn what_is_saved_opens_whole<M: Listed>(seed: u64, len: usize, dim: usize) -> Result<()> {
    let vectors = M::random(len, dim, Some(seed))?;
    assert!(matches!(reopened::<M>(&vectors, seed)?, Held::Vectors(same) if same == vectors));
    for book in books::<M>(len, dim, seed)? {
        for book in [book.with_names((0..len).map(|at| format!("é {at}")))?, book] {
            assert!(matches!(reopened(&book, seed)?, Held::Codebook(same) if same == book));
        }
    }
    Ok(())
}

fn structures_are_saved_with_their_codebooks<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    let [grown, stored] = books::<M>(9, dim, seed)?;
    let both: [Structure<M>; 2] =
        [Set::new(&stored, &[1, 4])?.into(), Record::new(&grown, &stored, &[(1, 2)])?.into()];
    for structure in both {
        assert!(matches!(reopened(&structure, seed)?, Held::Structure(same) if same == structure));
    }
    Ok(())
}
