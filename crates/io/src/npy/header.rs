//! All that comes before the elements, of which the main part is a Python dict:
//! `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.

use polyad_core::{Error, Order, Result, Tuple, bail, error};

use super::SIGNATURE;
use crate::source::ByteSource;

/// The longest header that is read. Only a structured dtype comes near it.
const LONGEST_DICT: u32 = 1 << 20;
/// The elements start at a multiple of this, so that they can be memory-mapped.
const ALIGNMENT: usize = 64;

pub(super) struct Header {
    pub descr: String,
    pub order: Order,
    pub shape: Vec<usize>,
}

impl Header {
    /// Reads the header from a source that starts with the signature.
    pub fn read(source: &mut ByteSource) -> Result<Self> {
        const WHAT: &str = "the header";
        let length = match source.fixed::<{ SIGNATURE.len() + 2 }>(WHAT)? {
            [.., 1, 0] => u16::from_le_bytes(source.fixed(WHAT)?).into(),
            [.., 2 | 3, 0] => u32::from_le_bytes(source.fixed(WHAT)?),
            [.., major, minor] => {
                bail!(Format, "load", "the .npy version is {major}.{minor}, not 1.0, 2.0 or 3.0")
            }
        };
        if length > LONGEST_DICT {
            bail!(Format, "load", "the header claims {length} bytes; the limit is {LONGEST_DICT}");
        }
        let dict = source.bytes(length.into(), WHAT)?;
        Parser { rest: &String::from_utf8_lossy(&dict) }.dict()
    }

    /// The header in version 1.0, which has room for any shape.
    pub fn to_bytes(&self) -> Vec<u8> {
        let dict = format!(
            "{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}",
            self.descr,
            if self.order == Order::F { "True" } else { "False" },
            Tuple(&self.shape)
        );
        let before_dict = SIGNATURE.len() + 4;
        let length = (before_dict + dict.len() + 1).next_multiple_of(ALIGNMENT) - before_dict;
        let padded = format!("{dict:0$}\n", length - 1);
        [SIGNATURE, &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
    }
}

/// Parses only the flat dict that numeric arrays have, so that no input can make it recurse.
struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn dict(mut self) -> Result<Header> {
        let (mut descr, mut order, mut shape) = (None, None, None);
        self.list(["{", "}"], |parser| {
            let key = parser.string()?;
            parser.expect(":")?;
            match key {
                "descr" => descr = Some(parser.descr()?),
                "fortran_order" => order = Some(parser.order()?),
                "shape" => shape = Some(parser.list(["(", ")"], Self::length)?),
                _ => bail!(Format, "load", "the header has the unknown key {key:?}"),
            }
            Ok(())
        })?;
        if !self.rest.trim().is_empty() {
            return Err(self.unexpected("nothing more"));
        }
        let missing = |key| error!(Format, "load", "the header has no '{key}'");
        let descr = descr.ok_or_else(|| missing("descr"))?.to_owned();
        let order = order.ok_or_else(|| missing("fortran_order"))?;
        Ok(Header { descr, order, shape: shape.ok_or_else(|| missing("shape"))? })
    }

    fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn descr(&mut self) -> Result<&'a str> {
        if self.eat("[") || self.eat("(") {
            bail!(
                DType, "load", "the array has a structured dtype";
                "save each field as an array of its own"
            );
        }
        self.string()
    }

    fn order(&mut self) -> Result<Order> {
        match () {
            () if self.eat("True") => Ok(Order::F),
            () if self.eat("False") => Ok(Order::C),
            () => Err(self.unexpected("True or False")),
        }
    }

    fn length(&mut self) -> Result<usize> {
        let digits = self.rest.trim_start();
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let length = digits[..digits.len() - after.len()].parse();
        let length = length.map_err(|_| self.unexpected("the length of an axis"))?;
        // Python 2 marks long integers.
        self.rest = after.strip_prefix('L').unwrap_or(after);
        Ok(length)
    }

    fn string(&mut self) -> Result<&'a str> {
        // Python 2 marks Unicode strings.
        self.eat("u");
        let quoted = |quote| self.rest.trim_start().strip_prefix(quote)?.split_once(quote);
        let (string, rest) =
            quoted('\'').or_else(|| quoted('"')).ok_or_else(|| self.unexpected("a string"))?;
        self.rest = rest;
        Ok(string)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("'{token}'"))) }
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found: String = self.rest.trim().chars().take(24).collect();
        error!(Format, "load", "the header is corrupt: expected {wanted}, found {found:?}")
    }
}
