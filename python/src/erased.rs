//! Values of any model, for classes that serve them all.

use std::any::Any;
use std::sync::Arc;

use rule90::any::{Listed, ModelName};

/// A value whose type has a model as its parameter, such as `Set<M>`.
#[derive(Clone)]
pub struct Erased {
    pub model: ModelName,
    value: Arc<dyn Any + Send + Sync>,
}

impl Erased {
    pub fn new<M: Listed>(value: impl Any + Send + Sync) -> Self {
        Self { model: M::MODEL, value: Arc::new(value) }
    }

    /// The value, if it is of this type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.value.downcast_ref()
    }
}

/// Evaluates `$body` on the value of the type `$type<$M>` in `$erased`.
macro_rules! on_erased {
    ($erased:expr, $value:ident: $($type:ident)::+<$M:ident> => $body:expr) => {{
        use rule90::with_model;
        with_model!($erased.model, $M => {
            let $value = $erased.get::<$($type)::+<$M>>().expect("the type is that of the class");
            $body
        })
    }};
}
pub(crate) use on_erased;
