//! The `polyad` command, run as a shell would run it.

use std::fs;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use polyad::files::Format;
use polyad::graph::{Values, named};
use polyad::prelude::*;
use polyad::sparse::{self, SparseArray};
use polyad::{Complex, Graph, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Shell(TempDir);

impl Shell {
    fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_polyad"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    fn output(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert_eq!(
            (String::from_utf8_lossy(&output.stderr), output.status.code()),
            ("".into(), Some(0))
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn assert_fails(&self, line: &str, code: i32, parts: &[&str]) {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{message}");
        assert!(
            parts.iter().all(|part| message.contains(part)),
            "{message:?} lacks some of {parts:?}"
        );
    }

    fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.output(&format!("info --json {file}"))).unwrap()
    }
}

/// Each command on the manual's page prints the lines below it, except `cat`, which makes its file.
#[test]
fn the_manual_shows_what_happens() -> Result<()> {
    let (shell, page) = (Shell::new()?, include_str!("../../../docs/command.md"));
    let blocks = page.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
    let steps = Vec::from_iter(blocks.flat_map(|block| block.split("$ ").skip(1)));
    assert!(steps.len() > 3);
    for (line, printed) in steps.into_iter().filter_map(|step| step.split_once('\n')) {
        match line.split_once(' ') {
            Some(("cat", name)) => fs::write(shell.path(name), printed)?,
            Some(("polyad", line)) => assert_eq!(shell.output(line), printed),
            _ => panic!("cannot run {line}"),
        }
    }
    Ok(())
}

#[test]
fn statistics_pass_over_what_is_not_finite_and_count_implied_zeros() -> Result<()> {
    let shell = Shell::new()?;
    let sparse = SparseArray::from_dense(&array![[0, 8], [0, 0]], sparse::Format::Csr)?;
    polyad::save(shell.path("sparse"), sparse)?;
    let want = json!({
        "name": "arr_0", "dtype": "int32", "shape": [2, 2], "storage": "csr", "stored": 1,
        "min": 0, "max": 8, "mean": 2.0, "std": 12_f64.sqrt(), "nan": 0, "inf": 0,
    });
    assert_eq!(shell.json("sparse"), json!({"format": "npz", "columns": null, "arrays": [want]}));

    let table = [
        (array![1.0, f64::NAN, 3.0, f64::INFINITY], json!([1.0, 3.0, 2.0, 1.0, 1, 1])),
        (array![f64::NAN], json!([null, null, null, null, 1, 0])),
        (array![-1e308, 1e308], json!([-1e308, 1e308, 0.0, 1e308, 0, 0])),
        (array![u64::MAX], json!([u64::MAX, u64::MAX, u64::MAX as f64, 0.0, 0, 0])),
        (array![Complex::new(3.0, 4.0)], json!([5.0, 5.0, 5.0, 0.0, 0, 0])),
        (array![true, false], json!([0, 1, 0.5, 0.5, 0, 0])),
        (Array::zeros(&[0, 2], DType::F16)?, json!([null, null, null, null, 0, 0])),
    ];
    for (array, want) in table {
        polyad::save(shell.path("dense"), &array)?;
        let report = shell.json("dense");
        let got = ["min", "max", "mean", "std", "nan", "inf"].map(|key| &report["arrays"][0][key]);
        assert_eq!(json!(got), want, "{array}");
    }
    Ok(())
}

#[test]
fn a_name_stays_text() -> Result<()> {
    let (shell, name) = (Shell::new()?, "a\"\n\u{1b}[2J");
    polyad::save(shell.path("a.npz"), [(name, array![1])])?;
    assert_eq!(shell.json("a.npz")["arrays"][0]["name"], name);
    assert_eq!(shell.output("show a.npz"), "a\"\\n\\u{1b}[2J:\n[1]\n");
    assert_eq!(shell.output("info a.npz").lines().count(), 3);
    Ok(())
}

#[test]
fn it_converts_between_any_two_formats() -> Result<()> {
    let (shell, matrix) = (Shell::new()?, array![[0.0, 0.1], [-2.5, 0.0]]);
    polyad::save(shell.path("sparse"), SparseArray::from_dense(&matrix, sparse::Format::Csc)?)?;
    for from in Format::all() {
        shell.output(&format!("convert sparse first --to {from}"));
        for to in Format::all() {
            shell.output(&format!("convert first second --from {from} --to {to}"));
            let back = polyad::files::LoadOptions::new().format(to).load(shell.path("second"))?;
            assert_eq!(back.into_one()?.to_dense()?, matrix, "{from} to {to}");
        }
    }
    shell.output("convert sparse a.params");
    shell.output("convert a.params a.npz --dtype float32");
    assert_eq!(polyad::load_sparse(shell.path("a.npz"))?.dtype(), DType::F32);
    Ok(())
}

#[test]
fn a_dtype_may_round_a_float_and_nothing_more() -> Result<()> {
    let shell = Shell::new()?;
    let table = [
        (array![1, 300], "uint8", "300"),
        (array![-1_i64], "uint64", "-1"),
        (array![2.5], "int32", "2.5"),
        (array![f64::NAN], "int64", "nan"),
        (array![1e40], "float32", "1e+40"),
        (array![2], "bool", "2"),
        (array![Complex::new(1.0, 2.0)], "float64", "2j"),
    ];
    for (array, dtype, value) in table {
        polyad::save(shell.path("a.npy"), array)?;
        shell.assert_fails(&format!("convert a.npy b.npy --dtype {dtype}"), 1, &[value, dtype]);
    }
    assert!(!shell.path("b.npy").exists());
    fs::write(shell.path("ids.csv"), "9007199254740993\n")?;
    assert_eq!(shell.output("convert ids.csv - --to csv --dtype int64"), "9007199254740993\n");
    assert_eq!(shell.output("convert ids.csv - --to csv --dtype float32"), "9007199000000000.0\n");
    Ok(())
}

#[test]
fn a_failure_names_the_flag_that_mends_it() -> Result<()> {
    let shell = Shell::new()?;
    fs::write(shell.path("a.csv"), "a;b\n1;2,500\n")?;
    polyad::save(shell.path("two.npz"), [("x", array![1]), ("y", array![2])])?;
    shell.assert_fails("show a.csv", 1, &["polyad: ", "a.csv", "line 2, column 2", "--decimal"]);
    shell.assert_fails("convert two.npz a.npy", 1, &["two.npz", "\"y\"", "--array"]);
    shell.assert_fails("show two.npz --array z", 1, &["two.npz", "\"z\"", "\"y\""]);
    shell.assert_fails("info absent.npy", 1, &["absent.npy"]);
    shell.assert_fails("convert a.csv a.xyz", 2, &["--to"]);
    shell.assert_fails("convert a.csv a.npy --dtype float8", 2, &["float32"]);
    shell.assert_fails("", 2, &["Usage"]);
    assert_eq!(shell.output("show a.csv --decimal , --columns -1"), "b\n[[2.5]]\n");
    assert_eq!(shell.output("convert two.npz - --to csv --array y"), "2\n");
    Ok(())
}

#[test]
fn it_reads_standard_input() -> Result<()> {
    let shell = Shell::new()?;
    let mut child = shell.command("convert - - --to npy").spawn()?;
    child.stdin.take().unwrap().write_all(b"1 2\n")?;
    assert_eq!(polyad::load_from(&child.wait_with_output()?.stdout[..])?, array![[1, 2]]);
    Ok(())
}

#[test]
fn a_closed_pipe_ends_it_quietly() -> Result<()> {
    let shell = Shell::new()?;
    polyad::save(shell.path("a.npy"), Array::from_iter(0..200_000))?;
    for line in ["show --all a.npy", "convert a.npy - --to csv", "convert a.npy - --to npz"] {
        let mut child = shell.command(line).spawn()?;
        child.stdout.take().unwrap().read_exact(&mut [0])?;
        let output = child.wait_with_output()?;
        assert_eq!((output.status.code(), output.stderr), (Some(141), vec![]), "{line}");
    }
    Ok(())
}

/// A shell whose folder holds `line.onnx`.
fn with_model() -> Result<Shell> {
    let line = |v: &Values| {
        let scaled = named(&v.array("x")?.multiply(v.array("slope")?)?, "scaled")?;
        Ok([("y", scaled.add(v.array("shift")?)?), ("top", scaled.max(..)?)].into())
    };
    let inputs = [("x", array![0.0_f32, 0.0]), ("shift", Array::scalar(0.0_f32))];
    let (shell, graph) =
        (Shell::new()?, Graph::trace(line, inputs, [("slope", array![2.0_f32, 3.0])])?);
    graph.save(shell.path("line.onnx"))?;
    Ok(shell)
}

#[test]
fn a_model_is_described() -> Result<()> {
    let shell = with_model()?;
    assert!(shell.output("info line.onnx").contains("inputs:\n    x      float32[2]\n"));
    assert!(shell.output("info line.onnx --all").contains("= Mul(x, slope)"));
    assert!(shell.output("info line.onnx --dot").starts_with("digraph"));
    assert_eq!(shell.json("line.onnx")["variables"][0]["shape"], json!([2]));
    Ok(())
}

#[test]
fn a_model_runs_on_files_of_any_format() -> Result<()> {
    let shell = with_model()?;
    fs::write(shell.path("x.csv"), "height\n1\n10\n")?;
    polyad::save(shell.path("rest.npz"), [("shift", Array::scalar(5))])?;
    shell.output("run line.onnx x=x.csv rest.npz -o out.npz");
    assert_eq!(shell.output("show out.npz"), "y:\n[ 7. 35.]\n\ntop:\n30.0\n");
    assert_eq!(shell.output("run line.onnx x=x.csv -a scaled -o - --to csv"), "2.0\n30.0\n");
    shell.assert_fails("run line.onnx x=x.csv -o out.npz", 1, &["\"shift\" is missing"]);
    shell.assert_fails("run line.onnx x=x.csv shift=x.csv -o out.npz", 1, &["must be float32[]"]);
    shell.assert_fails("run line.onnx x=x.csv rest.npz -o out.npy", 1, &["--array"]);
    Ok(())
}

#[test]
fn the_strings_of_an_archive_are_not_dropped_unseen() -> Result<()> {
    let shell = Shell::new()?;
    fs::write(shell.path("a.npz"), include_bytes!("labelled.npz"))?;
    shell.assert_fails("convert a.npz b.npz", 1, &["\"animals\" would be lost", "--array"]);
    assert_eq!(shell.output("convert a.npz - --to csv --array legs"), "6\n8\n");
    let shown = shell.command("show a.npz").output()?;
    assert!(shown.status.success() && String::from_utf8_lossy(&shown.stderr).contains("animals"));
    Ok(())
}
