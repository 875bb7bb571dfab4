//! The messages of a `GraphDef` that polyad uses, with the field numbers of TensorFlow's `.proto` files.
//!
//! A map is read as the list of its entries, which is what the file holds.

use prost::Message;
use prost::bytes::Bytes;

#[derive(Clone, PartialEq, Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<NodeDef>,
    #[prost(message, optional, tag = "2")]
    pub library: Option<Library>,
    #[prost(message, optional, tag = "4")]
    pub versions: Option<Versions>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Versions {
    #[prost(int32, tag = "1")]
    pub producer: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Library {
    #[prost(message, repeated, tag = "1")]
    pub function: Vec<Function>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Function {
    #[prost(message, optional, tag = "1")]
    pub signature: Option<Signature>,
    #[prost(message, repeated, tag = "3")]
    pub node: Vec<NodeDef>,
    #[prost(message, repeated, tag = "4")]
    pub ret: Vec<Returned>,
    #[prost(message, repeated, tag = "6")]
    pub control_ret: Vec<Returned>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Signature {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub input_arg: Vec<Argument>,
    #[prost(message, repeated, tag = "3")]
    pub output_arg: Vec<Argument>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Argument {
    #[prost(string, tag = "1")]
    pub name: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Returned {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub source: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct NodeDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub op: String,
    #[prost(string, repeated, tag = "3")]
    pub input: Vec<String>,
    #[prost(message, repeated, tag = "5")]
    pub attr: Vec<Entry>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Entry {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub value: Option<Attribute>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Attribute {
    #[prost(message, optional, tag = "1")]
    pub list: Option<List>,
    #[prost(bytes = "bytes", optional, tag = "2")]
    pub s: Option<Bytes>,
    #[prost(int64, optional, tag = "3")]
    pub i: Option<i64>,
    #[prost(float, optional, tag = "4")]
    pub f: Option<f32>,
    #[prost(bool, optional, tag = "5")]
    pub b: Option<bool>,
    #[prost(int32, optional, tag = "6")]
    pub dtype: Option<i32>,
    #[prost(message, optional, tag = "7")]
    pub shape: Option<Shape>,
    #[prost(message, optional, boxed, tag = "8")]
    pub tensor: Option<Box<Tensor>>,
    #[prost(message, optional, tag = "10")]
    pub func: Option<Callee>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct List {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub s: Vec<Bytes>,
    #[prost(int64, repeated, tag = "3")]
    pub i: Vec<i64>,
    #[prost(float, repeated, tag = "4")]
    pub f: Vec<f32>,
    #[prost(bool, repeated, tag = "5")]
    pub b: Vec<bool>,
    #[prost(int32, repeated, tag = "6")]
    pub dtype: Vec<i32>,
    #[prost(message, repeated, tag = "7")]
    pub shape: Vec<Shape>,
    #[prost(message, repeated, tag = "9")]
    pub func: Vec<Callee>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Callee {
    #[prost(string, tag = "1")]
    pub name: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Shape {
    #[prost(message, repeated, tag = "2")]
    pub dim: Vec<Dimension>,
    #[prost(bool, tag = "3")]
    pub unknown_rank: bool,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Dimension {
    #[prost(int64, tag = "1")]
    pub size: i64,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Tensor {
    #[prost(int32, tag = "1")]
    pub dtype: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
    #[prost(bytes = "bytes", tag = "4")]
    pub content: Bytes,
    #[prost(float, repeated, tag = "5")]
    pub floats: Vec<f32>,
    #[prost(double, repeated, tag = "6")]
    pub doubles: Vec<f64>,
    #[prost(int32, repeated, tag = "7")]
    pub ints: Vec<i32>,
    #[prost(float, repeated, tag = "9")]
    pub complex64: Vec<f32>,
    #[prost(int64, repeated, tag = "10")]
    pub int64s: Vec<i64>,
    #[prost(bool, repeated, tag = "11")]
    pub bools: Vec<bool>,
    #[prost(double, repeated, tag = "12")]
    pub complex128: Vec<f64>,
    #[prost(int32, repeated, tag = "13")]
    pub halves: Vec<i32>,
    #[prost(uint32, repeated, tag = "16")]
    pub uint32s: Vec<u32>,
    #[prost(uint64, repeated, tag = "17")]
    pub uint64s: Vec<u64>,
}
