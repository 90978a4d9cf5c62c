//! The macros that turn a table of registers into types.

/// A getter and a setter for one field.
macro_rules! accessors {
    ($field:ident: $bit:literal) => {
        pastey::paste! {
            pub const fn $field(self) -> bool {
                field!($field: $bit).extract(self.0) != 0
            }

            #[must_use]
            pub const fn [<with_ $field>](self, value: bool) -> Self {
                Self(field!($field: $bit).insert(self.0, value as u32))
            }
        }
    };
    ($field:ident: $low:literal..=$high:literal) => {
        pastey::paste! {
            pub const [<$field:upper _MAX>]: u32 = field!($field: $low..=$high).max();

            pub const fn $field(self) -> u32 {
                field!($field: $low..=$high).extract(self.0)
            }

            #[must_use]
            pub const fn [<with_ $field>](self, value: u32) -> Self {
                Self(field!($field: $low..=$high).insert(self.0, value))
            }
        }
    };
}

macro_rules! field {
    ($field:ident: $low:literal $(..=$high:literal)?) => {
        $crate::registers::Field { name: stringify!($field), low_bit: $low, high_bit: first!($($high,)? $low) }
    };
}

/// Gives an optional part of a declaration its default.
macro_rules! first {
    ($value:literal $(, $default:literal)?) => {
        $value
    };
}

/// A 32-bit value with named fields.
macro_rules! bit_fields {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $low:literal $(..=$high:literal)?),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub u32);

        impl $name {
            pub const FIELDS: &[$crate::registers::Field] = &[$(field!($field: $low $(..=$high)?)),*];

            $(accessors!($field: $low $(..=$high)?);)*
        }

        impl From<u32> for $name {
            fn from(bits: u32) -> Self {
                Self(bits)
            }
        }

        impl From<$name> for u32 {
            fn from(value: $name) -> u32 {
                value.0
            }
        }
    };
}

/// `NAME = OFFSET { fields }`, or for an array `NAME[COUNT, stride DWORDS, from FIRST_SUFFIX] = OFFSET { fields }`.
macro_rules! registers {
    ($(
        $(#[$doc:meta])*
        $name:ident $([$count:literal $(, stride $stride:literal)? $(, from $first:literal)?])? = $offset:literal
        $fields:tt
    )*) => {
        pastey::paste! {
            $(
                bit_fields!($(#[$doc])* [<$name:camel>] $fields);

                impl super::Register for [<$name:camel>] {
                    const OFFSET: u32 = $offset;
                    const COUNT: u32 = first!($($count,)? 1);
                    const STRIDE: u32 = first!($($($stride,)?)? 1);
                }
            )*

            pub(super) const DECLARATIONS: &[super::Declaration] = &[$(super::Declaration {
                name: stringify!($name),
                offset: $offset,
                count: first!($($count,)? 1),
                stride: first!($($($stride,)?)? 1),
                first_suffix: first!($($($first,)?)? 0),
                fields: [<$name:camel>]::FIELDS,
            }),*];
        }
    };
}

/// The values of a field. `as u32` writes one, and `from_bits` reads it.
macro_rules! field_values {
    ($(
        $(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $value:literal),* $(,)? }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant = $value),*
        }

        impl $name {
            pub const fn from_bits(bits: u32) -> Option<Self> {
                match bits {
                    $($value => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}
