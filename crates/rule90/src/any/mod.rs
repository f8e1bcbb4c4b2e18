//! For programs that learn only as they run which model they have, as Python and the command do.

mod object;

pub use object::Object;

use crate::structure::Structure;
use crate::{CodebookOf, Error, Factorable, Hypervector, Result};

/// Gives the list of models to the macro `$then`. For each, it has the variant of [`ModelName`], the
/// type, and the variants of [`Object`] for its vectors, codebooks and structures.
#[doc(hidden)]
#[macro_export]
macro_rules! list_models {
    ($then:ident $(, $($rest:tt)*)?) => {
        $then! {
            [
                Phasor: Phasor, Phasors, PhasorCodebook, PhasorStructure;
                Hrr: Hrr, Hrrs, HrrCodebook, HrrStructure;
                Map: Map, Maps, MapCodebook, MapStructure;
                Vtb: Vtb, Vtbs, VtbCodebook, VtbStructure;
                Modular: Modular, ModularVectors, ModularCodebook, ModularStructure;
                Block: BlockCode, BlockCodes, BlockCodebook, BlockStructure;
            ]
            $($($rest)*)?
        }
    };
}

/// Evaluates an expression with `M` standing for the model of a [`ModelName`](crate::any::ModelName).
///
/// ```
/// use rule90::{Model, any::ModelName, with_model};
///
/// let name: ModelName = "hrr".parse()?;
/// assert_eq!(with_model!(name, M => <M as Model>::random(3, 100, None)?.nbytes()), 3 * 100 * 4);
/// # Ok::<(), rule90::Error>(())
/// ```
#[macro_export]
macro_rules! with_model {
    ([$($name:ident: $type:ident, $($object:ident),+;)+] $chosen:expr, $M:ident => $body:expr) => {
        match $chosen {
            $crate::any::ModelName::Binary => { type $M = $crate::Hypervector; $body }
            $($crate::any::ModelName::$name => { type $M = $crate::$type; $body })+
        }
    };
    ($chosen:expr, $M:ident => $body:expr) => {
        $crate::list_models!(with_model, $chosen, $M => $body)
    };
}

/// A model that this crate lists, so that an [`Object`] can hold it.
pub trait Listed: Factorable {
    /// Which one it is.
    const MODEL: ModelName;

    /// What `object` holds of this model, or else the object again.
    fn held(object: Object) -> Result<Held<Self>, Box<Object>>;
}

/// What an [`Object`] can hold of one model.
pub enum Held<M: Factorable> {
    /// A batch of vectors, or one.
    Vectors(M),
    /// A codebook.
    Codebook(CodebookOf<M>),
    /// One of the structures.
    Structure(Structure<M>),
}

impl Listed for Hypervector {
    const MODEL: ModelName = ModelName::Binary;

    fn held(object: Object) -> Result<Held<Self>, Box<Object>> {
        match object {
            Object::Vectors(vectors) | Object::Vector(vectors) => Ok(Held::Vectors(vectors)),
            Object::Codebook(book) => Ok(Held::Codebook(book)),
            Object::Structure(structure) => Ok(Held::Structure(structure)),
            other => Err(other.into()),
        }
    }
}

macro_rules! define_models {
    ([$($name:ident: $type:ident, $vectors:ident, $book:ident, $structure:ident;)+]) => {
        /// One of the vector models.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum ModelName {
            /// [`Hypervector`].
            #[default]
            Binary,
            $(#[doc = concat!("[`crate::", stringify!($type), "`].")] $name,)+
        }

        impl ModelName {
            /// Every model.
            pub const ALL: &[Self] = &[Self::Binary, $(Self::$name),+];

            /// The name in files and in the command.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Binary => <Hypervector as crate::Model>::NAME,
                    $(Self::$name => <crate::$type as crate::Model>::NAME,)+
                }
            }
        }

        $(impl Listed for crate::$type {
            const MODEL: ModelName = ModelName::$name;

            fn held(object: Object) -> Result<Held<Self>, Box<Object>> {
                match object {
                    Object::$vectors(vectors, _) => Ok(Held::Vectors(vectors)),
                    Object::$book(book) => Ok(Held::Codebook(book)),
                    Object::$structure(structure) => Ok(Held::Structure(structure)),
                    other => Err(other.into()),
                }
            }
        })+
    };
}
list_models!(define_models);

impl std::str::FromStr for ModelName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let names = Vec::from_iter(Self::ALL.iter().map(|model| model.name()));
        let at = names.iter().position(|each| each.eq_ignore_ascii_case(name));
        let unknown = || invalid!("unknown model {name:?}: choose from {}", names.join(", "));
        at.map(|at| Self::ALL[at]).ok_or_else(unknown)
    }
}
