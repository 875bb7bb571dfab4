//! The file that a subcommand writes, and how to write it.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::error::ErrorKind::{ArgumentConflict, MissingRequiredArgument};
use clap::{Args, CommandFactory};
use polyad::files::{AnyArray, Contents, Format, SaveOptions};
use polyad::{Result, SaveTextOptions};
use polyad_io::raw::Saver;

use crate::Command;
use crate::input::{formats, is_standard_stream};
use crate::progress::Progress;

#[derive(Args)]
pub struct Writing {
    /// The format to write, where the output's extension does not tell
    #[arg(long, value_name = "FORMAT", value_parser = formats())]
    to: Option<Format>,
    /// Use the compression of npz or nd4j. Any other output is compressed if it ends in .gz
    #[arg(long)]
    compress: bool,
}

pub struct Output<'a> {
    path: &'a Path,
    pub format: Format,
    compress: bool,
}

impl Writing {
    /// The output at `path`. If the options do not fit it, the process exits with a usage error for
    /// `subcommand`, so call this before the work starts.
    pub fn to<'a>(&self, subcommand: &str, path: &'a Path) -> Output<'a> {
        let refuse = |kind, message| {
            let mut command = Command::command();
            command.build();
            command
                .find_subcommand_mut(subcommand)
                .expect("it is this one")
                .error(kind, message)
                .exit()
        };
        let Some(format) = self.to.or(Format::from_extension(path)) else {
            refuse(
                MissingRequiredArgument,
                "the output's name does not say which format to write; give --to",
            )
        };
        if is_terminal(path) && !format.is_text() {
            refuse(ArgumentConflict, "the format is not text; send it to a file or a pipe");
        }
        Output { path, format, compress: self.compress }
    }
}

fn is_terminal(path: &Path) -> bool {
    is_standard_stream(path) && io::stdout().is_terminal()
}

impl Output<'_> {
    /// Whether it can hold several arrays, with their names.
    pub fn is_archive(&self) -> bool {
        matches!(self.format, Format::Npz | Format::Safetensors | Format::Mxnet)
    }

    /// `out` is the standard output.
    pub fn write(
        &self,
        contents: Contents,
        column_names: Option<Vec<String>>,
        out: &mut impl Write,
    ) -> Result<()> {
        let nbytes = |(_, array): (_, &AnyArray)| match array {
            AnyArray::Sparse(sparse) => sparse.data().nbytes() as u64,
            dense => (dense.shape().iter().product::<usize>() * dense.dtype().itemsize()) as u64,
        };
        let progress =
            Progress::new("writing", Some(contents.clone().into_named().iter().map(nbytes).sum()));
        let is_shown = is_terminal(self.path);
        let saver = Saver {
            options: SaveOptions::new().format(self.format).compress(self.compress),
            text: column_names.into_iter().fold(SaveTextOptions::new(), SaveTextOptions::names),
            progress: &|bytes| {
                if !is_shown {
                    progress.advance(bytes);
                }
            },
        };
        match is_standard_stream(self.path) {
            true => saver.save_to(out, contents),
            false => saver.save(self.path, contents),
        }
    }
}
