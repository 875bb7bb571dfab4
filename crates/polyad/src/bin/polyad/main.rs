//! The `polyad` command: looks into files of arrays, converts them, and runs models on them.

#![forbid(unsafe_code)]

mod cast;
mod convert;
mod info;
mod input;
mod model;
mod output;
mod progress;
mod run;
mod show;
mod statistics;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;
use polyad::{Error, Result};

/// What a shell reports for a program that wrote to a closed pipe: 128 + SIGPIPE.
const CLOSED_PIPE: u8 = 141;

/// Looks into files of arrays, converts them, and runs models on them
#[derive(Parser)]
#[command(name = "polyad", version)]
enum Command {
    /// Lists the arrays in a file, with their dtypes, shapes and statistics, or describes a model
    Info(info::Info),
    /// Prints the values in a file
    Show(show::Show),
    /// Writes a file's arrays in another format or dtype
    Convert(convert::Convert),
    /// Runs an ONNX or a TensorFlow model on arrays from files
    Run(run::Run),
}

fn main() -> ExitCode {
    let Err(error) = run(Command::parse()) else { return ExitCode::SUCCESS };
    let cause = error.downcast_ref::<io::Error>();
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return CLOSED_PIPE.into();
    }
    _ = writeln!(io::stderr(), "polyad: {}", with_flags(error));
    ExitCode::FAILURE
}

fn run(command: Command) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match command {
        Command::Info(info) => info.run(&mut out),
        Command::Show(show) => show.run(&mut out),
        Command::Convert(convert) => convert.run(&mut out),
        Command::Run(run) => run.run(&mut out),
    }?;
    Ok(out.flush()?)
}

/// Rewrites the options that the library's messages name as this command's flags.
fn with_flags(error: Error) -> Error {
    polyad_io::raw::respelled(error, |name| match name {
        "astype" => Some("--dtype".into()),
        "load" => Some(name.into()),
        "columns" | "comment" | "compress" | "decimal" | "delimiter" | "dtype" | "header"
        | "max_decompressed" | "max_rows" | "missing" | "skip_rows" => {
            Some(format!("--{}", name.replace('_', "-")))
        }
        _ => None,
    })
}

/// A name from a file, with anything escaped that could break a line or control a terminal.
fn printable(name: &str) -> String {
    name.escape_debug().to_string().replace("\\'", "'").replace("\\\"", "\"")
}
