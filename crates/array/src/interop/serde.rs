//! An array as a struct of its dtype's name, its shape, and its elements in C order.
//!
//! Users store this form, so it must never change. In a binary format the elements are
//! little-endian bytes. In a human-readable format they are a flat list. There a complex number is
//! written as its two parts, and values that JSON has no number for are `"nan"`, `"inf"` and
//! `"-inf"`.

use polyad_core::{Constant, DType, Device, Kind, Order, Result, Scalar, bail};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_bytes::{ByteBuf, Bytes};

use crate::Array;

const NAME: &str = "deserialize";

const _: () = assert!(cfg!(target_endian = "little"), "the bytes would have to be swapped");

#[derive(Serialize, Deserialize)]
#[serde(rename = "Array")]
struct Stored<Data> {
    dtype: String,
    shape: Vec<usize>,
    data: Data,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = r#"an element must be a number, a boolean, "nan", "inf" or "-inf""#)]
enum Element {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Finite(f64),
    Special(Special),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Special {
    Nan,
    Inf,
    #[serde(rename = "-inf")]
    MinusInf,
}

impl From<Scalar> for Element {
    fn from(real: Scalar) -> Self {
        match (real, real.to_f64()) {
            (Scalar::Bool(truth), _) => Self::Bool(truth),
            (Scalar::Int(n), _) => n.try_into().map_or(Self::Unsigned(n as u64), Self::Signed),
            (_, f64::INFINITY) => Self::Special(Special::Inf),
            (_, f64::NEG_INFINITY) => Self::Special(Special::MinusInf),
            (_, x) if x.is_nan() => Self::Special(Special::Nan),
            (_, x) => Self::Finite(x),
        }
    }
}

impl From<Element> for Scalar {
    fn from(element: Element) -> Self {
        match element {
            Element::Bool(truth) => truth.into(),
            Element::Signed(n) => n.into(),
            Element::Unsigned(n) => n.into(),
            Element::Finite(x) => x.into(),
            Element::Special(Special::Nan) => f64::NAN.into(),
            Element::Special(Special::Inf) => f64::INFINITY.into(),
            Element::Special(Special::MinusInf) => f64::NEG_INFINITY.into(),
        }
    }
}

/// The elements of a real array, as a list.
struct Listed(Array);

impl Serialize for Listed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.scalars().map_err(ser::Error::custom)?.map(Element::from))
    }
}

impl Serialize for Array {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (dtype, shape) = (self.dtype().to_string(), self.shape().to_vec());
        let parts = packed_parts(self).map_err(ser::Error::custom)?;
        if serializer.is_human_readable() {
            return Stored { dtype, shape, data: Listed(parts) }.serialize(serializer);
        }
        let data = Bytes::new(parts.as_bytes().expect("it is packed"));
        Stored { dtype, shape, data }.serialize(serializer)
    }
}

/// The array's elements in C order, with each complex number as its two real parts.
fn packed_parts(array: &Array) -> Result<Array> {
    array.memory("serialize")?;
    let flat = array.to_device(Device::Cpu)?.ravel(Order::C)?;
    match array.dtype().kind() {
        Kind::Complex => Array::stack(&[flat.real()?, flat.imag()?], 1)?,
        // Any byte but zero is true in memory.
        Kind::Bool => flat.not_equal(false)?,
        _ => flat,
    }
    .contiguous(Order::C)
}

impl<'de> Deserialize<'de> for Array {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let array = if deserializer.is_human_readable() {
            let Stored::<Vec<Element>> { dtype, shape, data } = Stored::deserialize(deserializer)?;
            dtype.parse().and_then(|dtype| from_list(&data, dtype, &shape))
        } else {
            let Stored::<ByteBuf> { dtype, shape, data } = Stored::deserialize(deserializer)?;
            dtype.parse().and_then(|dtype| Array::from_bytes(&data, dtype, &shape))
        };
        array.map_err(|error| de::Error::custom(error.during(NAME)))
    }
}

fn from_list(elements: &[Element], dtype: DType, shape: &[usize]) -> Result<Array> {
    let (part, mut bytes) = (dtype.to_real(), Vec::new());
    for (position, &element) in elements.iter().enumerate() {
        let value = Scalar::from(element);
        if value.promote(part) != part {
            bail!(
                DType, NAME, "element {position} is {value}, which does not fit in {dtype}";
                "name a wider dtype"
            );
        }
        bytes.extend(Constant::new(NAME, value, part)?.bytes());
    }
    Array::from_bytes(&bytes, dtype, shape)
}
