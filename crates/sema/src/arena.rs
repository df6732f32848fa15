//! Typed indices into vectors.

/// Declares index types.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

/// Lets an owner be indexed by the ids of what it holds.
macro_rules! index_by {
    ($lifetime:lifetime, $owner:ty: $($id:ty => $field:ident: $item:ty),* $(,)?) => {$(
        #[allow(clippy::extra_unused_lifetimes)]
        impl<$lifetime> std::ops::Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    )*};
}

pub(crate) use {ids, index_by};
