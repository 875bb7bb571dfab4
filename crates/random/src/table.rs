//! Macros that state a distribution briefly.

/// Defines a struct of constants, and its [`Distribution`](crate::schedule::Distribution), whose
/// body sees the fields as variables.
macro_rules! distribution {
    (
        $(#[$doc:meta])*
        $visibility:vis $name:ident { $($field:ident: $type:ty),* $(,)? } -> $value:ty,
        |$source:ident| $body:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        $visibility struct $name { $($field: $type),* }

        impl $crate::schedule::Distribution for $name {
            type Value = $value;

            #[inline]
            fn draw(&self, $source: &mut impl $crate::source::Source) -> $value {
                let Self { $($field),* } = *self;
                $body
            }
        }
    };
}

/// Defines methods of `Generator` that fill a slice. A row gives each parameter's
/// [`Requirement`](crate::Requirement), the distribution for their values, and after `where` any
/// check of those values together. The distribution may depend on the variable named first.
macro_rules! methods {
    ($is_legacy:ident; $(
        $(#[$doc:meta])*
        $name:ident($($parameter:ident: $requirement:ident),*) -> $value:ty
            = $distribution:expr $(, where $check:expr)?;
    )*) => {
        /// These fail if a parameter is outside its range.
        impl $crate::Generator {$(
            $(#[$doc])*
            #[allow(unused_variables, reason = "not every row uses every variable")]
            pub fn $name(
                &mut self,
                $($parameter: &[f64],)*
                out: &mut [$value],
            ) -> Result<(), $crate::Error> {
                $(let $parameter = $crate::parameter::Parameter::checked(
                    stringify!($parameter), $parameter, out.len(), $crate::Requirement::$requirement,
                )?;)*
                let ($is_legacy, is_shared) = (self.is_legacy, true $(&& $parameter.is_shared())*);
                for index in 0..if is_shared { 1 } else { out.len() } {
                    $(let $parameter = $parameter.at(index);)*
                    $($check?;)?
                }
                let at = |index: usize| {
                    $(let $parameter = $parameter.at(index);)*
                    $distribution
                };
                $crate::schedule::fill_from(self, (is_shared, at), out, &|_, _| ())
            }
        )*}
    };
}

pub(crate) use {distribution, methods};
