//! Tables as people save them are read right, or refused with the place and the fix.

use polyad::prelude::*;
use polyad::{Complex, ErrorKind, Result, Table, TextOptions, loadtxt_from};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::bad_input::assert_refused;
use crate::inputs::cases;
use crate::machine::at_every_level;

fn read_with(text: &str, options: &TextOptions) -> Result<Table> {
    loadtxt_from(text.as_bytes(), options)
}

fn read(text: &str) -> Result<Table> {
    read_with(text, &TextOptions::new())
}

#[test]
fn one_table_is_read_in_all_its_forms() {
    let headed = [
        "x,y\n1.5,-2\n3,4000",
        "x,y\r\n1.5,-2\r\n3,4000\r\n",
        "x,y\r1.5,-2\r3,4000\r",
        "x,y\r\r\n1.5,-2\r\r\n3,4000\r\r\n",
        "\u{feff}x;y\n1,5;-2\n3;4000\n",
        "x\ty\n1,5\t−2\n3\t4 000\n",
        "x;y\n1,5;-2\n3;4.000\n",
        "x | y\n1.5 | -2\n3 | 4,000\n",
        "   x \t  y\n 1.5   -2 \n\t3 4e3\n",
        "x y\n1,5 -2\n3,0 4000\n",
        "\"x\",\"y\"\n\"1.5\",\"-2\"\n\"3\",\"4,000\"\n",
        "\"x\", \"y\"\n\"1,5\", -2\n+3, 4E+03\n",
        "\"x\"\t \"y\"\n1.5 -2\n3 4000\n",
        "sep=;\nx;y\n1.5;-2\n3;4000\n",
        "Results for 2024\n\nx,y\n1.5,-2\n3,4000\n",
        "Run 7 of 9\nx y\n1.5 -2\n3 4000\n",
        "\"Sales, north\",,\n2024-05-01,,\n,,\nx,y,\n1.5,-2,\n,,\n3,4000,\n,,\n",
        "A 5\" disk\nx,y\n1.5,-2\n3,4000\n",
        "#####\n#NOTE! by hand\n### 3 runs\n#X,Y\nx,y\n1.5,-2\n#7,8\n\"\"\n3,4000\n",
        ",x,y\n,1.5,-2\n,3,4000\n",
        "# he said, \"hello\nx,y\n\n1.5,-2 # first, \"odd\n  # 7,8\n3,4000#last\n\n",
    ];
    let bare = ["1.5,-2\n3,4000\n", "Rainfall\n1.5;-2\n3;4000\n", "# x y\n1.5 -2\n3 4000"];
    let forms = headed.map(|text| (text, true)).into_iter().chain(bare.map(|text| (text, false)));
    for (text, has_names) in forms {
        let table = read(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(table.values, array![[1.5, -2.0], [3.0, 4000.0]], "{text:?}");
        assert_eq!(table.names, has_names.then(|| vec!["x".into(), "y".into()]), "{text:?}");
    }
}

#[test]
fn utf_16_is_known_by_its_mark() -> Result<()> {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes = Vec::from_iter("\u{feff}µ\tb\r\n1\t2\r\n".encode_utf16().flat_map(unit));
        let table = loadtxt_from(&bytes[..], &TextOptions::new())?;
        assert_eq!(
            (table.values, table.names.unwrap()),
            (array![[1, 2]], vec!["µ".into(), "b".into()])
        );
    }
    assert_eq!(loadtxt_from(&b"\xb5m,b\n1,2\n"[..], &TextOptions::new())?.values, array![[1, 2]]);
    Ok(())
}

#[test]
fn names_may_hold_anything() -> Result<()> {
    let table = read("Item #,\"a, \"\"b\"\"\",\"two\nlines\",,x1\n1,2,3,4,5\n")?;
    assert_eq!(table.names.unwrap(), ["Item #", "a, \"b\"", "two\nlines", "", "x1"]);
    Ok(())
}

#[test]
fn a_row_of_units_is_not_the_header() -> Result<()> {
    assert_eq!(read("t,x,v\ns,m,m/s\n1,2,3\n")?.names.unwrap(), ["t", "x", "v"]);
    assert_eq!(read("t,x\n[s],[m]\n1,2\n")?.names.unwrap(), ["t", "x"]);
    assert_eq!(read("id,x\n,m\n1,2\n")?.names.unwrap(), ["id", "x"]);
    Ok(())
}

#[test]
fn one_row_or_column_keeps_both_axes() -> Result<()> {
    assert_eq!(read("1 2 3")?.values, array![[1, 2, 3]]);
    assert_eq!(read("x\n1\n2\n")?.values, array![[1], [2]]);
    assert_eq!(read("1,5\n2,25\n")?.values, array![[1, 5], [2, 25]]);
    assert_eq!(read("\"1,5\"\n\"2,25\"\n")?.values, array![[1.5], [2.25]]);
    Ok(())
}

#[test]
fn nan_and_infinity_are_numbers_in_any_case() -> Result<()> {
    let values = read("NaN,INF,nan\n-Infinity,+inf,NAN\n")?.values.to_vec::<f64>()?;
    assert_eq!(format!("{values:?}"), "[NaN, inf, NaN, -inf, inf, NaN]");
    let values = read("∞,-∞\n1.#INF00,-1.#IND\n")?.values.to_vec::<f64>()?;
    assert_eq!(format!("{values:?}"), "[inf, -inf, inf, NaN]");
    Ok(())
}

#[test]
fn a_doubt_is_refused_with_its_place_and_the_option_that_settles_it() -> Result<()> {
    let new = TextOptions::new;
    let table = [
        ("a;b\n1;2,500\n", "line 2, column 2", "`decimal`", new().decimal(','), array![[1.0, 2.5]]),
        ("a;b\n1;2.500\n", "line 2, column 2", "`decimal`", new().decimal(','), array![[1, 2500]]),
        ("1,\"2,500\"\n", "line 1, column 2", "`decimal`", new().decimal('.'), array![[1, 2500]]),
        ("mm\n1,5\n2\n", "line 2, column 1", "`decimal`", new().decimal(','), array![[1.5], [2.0]]),
        (
            "1,5\n2,05\n",
            "line 2, column 1",
            "`delimiter`",
            new().delimiter(','),
            array![[1, 5], [2, 5]],
        ),
        ("id,2020\n1,2\n", "line 1, column 1", "`header`", new().header(true), array![[1, 2]]),
        ("1,O\n1,2\n", "line 1, column 2", "`skip_rows`", new().skip_rows(1), array![[1, 2]]),
        (
            "7\n1,2,3\n4,5,6\n",
            "line 1, column 2",
            "`skip_rows`",
            new().skip_rows(1),
            array![[1, 2, 3], [4, 5, 6]],
        ),
        ("a,b,c\n1,2\n", "line 1", "`skip_rows`", new().skip_rows(1), array![[1, 2]]),
        (
            "a,b\nx y,1\nz,2\n",
            "line 2, column 1",
            "`columns`",
            new().columns([1]),
            array![[1], [2]],
        ),
        ("1,2\nTotal,2\n", "line 2, column 1", "`max_rows`", new().max_rows(1), array![[1, 2]]),
        ("1,2\n3,\n", "line 2, column 2", "`missing`", new().missing(0.0), array![[1, 2], [3, 0]]),
        (
            "1,2\n#N/A,4\n",
            "line 2, column 1",
            "`missing`",
            new().missing(0.0),
            array![[1, 2], [0, 4]],
        ),
        (
            "NA,NA\n3,4\n",
            "line 1, column 1",
            "`missing`",
            new().missing(0.0),
            array![[0, 0], [3, 4]],
        ),
        ("mm\n\"\"\n2\n", "line 2, column 1", "`missing`", new().missing(0.0), array![[0], [2]]),
        (
            "1\n\"\"\n\n2\n",
            "line 2, column 1",
            "`missing`",
            new().missing(0.0),
            array![[1], [0], [2]],
        ),
        (
            "people\n1 200\n2 500\n",
            "line 2",
            "`delimiter`",
            new().delimiter(';'),
            array![[1200], [2500]],
        ),
        (
            "1 200\n2 050\n",
            "line 2",
            "`delimiter`",
            new().delimiter(' '),
            array![[1, 200], [2, 50]],
        ),
        ("1\t\t2\n", "line 1, column 2", "`delimiter`", new().delimiter(' '), array![[1, 2]]),
        ("1,2\n% note\n", "line 2", "`comment`", new().comment("%"), array![[1, 2]]),
        (
            "1,2\n% a\n3,4\n! b\n",
            "line 2",
            "`comment`",
            new().comments(["!", "%"]),
            array![[1, 2], [3, 4]],
        ),
        (
            "x y\n1 5 6\n2 7 8\n",
            "line 1",
            "`columns`",
            new().columns([1, 2]),
            array![[5, 6], [7, 8]],
        ),
    ];
    for (text, place, option, options, want) in table {
        assert_refused(read(text), ErrorKind::Format, &["loadtxt:", place, option]);
        assert_eq!(read_with(text, &options)?.values, want, "{text:?}");
    }
    Ok(())
}

#[test]
fn no_row_of_numbers_is_dropped_in_silence() {
    let table = [
        ("1,2,3\n4,5\n6,7,8\n", "line 2, column 3"),
        ("1,2\r\n3,4\r\n\r\n5,6,7\r\n", "line 4, column 3"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1, column 3"),
        ("1,oops\n3,4,5\n6,7,8\n", "line 1, column 3"),
        ("a,b\n5%,7%\n0,0\n", "line 2, column 1"),
        ("a,b\n5kg,7kg\n0,0\n", "line 2, column 1"),
        ("a,b\n1,2\na,b\n3,4\n", "line 3, column 1"),
        ("1,5;2\n3.5;4\n", "line 2, column 1"),
        ("\"a,b\n1,2\n3,4\n", "line 1: a quote is never closed"),
        ("1,2,3,4,5,6,7,8\n1\n", "line 2, column 2"),
        ("1,2\n3,4\n5\n", "line 1, column 1"),
        ("a,b,c\nx,1,\n2,3,4\n", "line 2, column 1"),
        ("x,1,\n2,3,4\n", "line 1, column 1"),
        ("mm\n#DIV/0!\n2\n", "line 2, column 1"),
        ("mm\n1\n#WERT!\n2\n", "line 3, column 1"),
        ("a;b\n1;2\n#NV;4\n5;6\n", "line 3, column 1"),
        ("a,b\n1,2\n####,4\n5,6\n", "line 3, column 1"),
        ("a,b,c\n5%,7%,\n1,2,3\n", "line 2, column 1"),
        ("a,b\n<LOD,<LOD\n1,2\n", "line 2, column 1"),
        ("mm\n１．５\n2\n", "line 2, column 1"),
        ("1,2\n3,(4)\n", "line 2, column 2: \"(4)\" is not a number"),
        ("just some words\n", "no row of numbers"),
        ("\n# nothing\n", "no rows"),
    ];
    for (text, place) in table {
        assert_refused(read(text), ErrorKind::Format, &[place]);
    }
}

#[test]
fn columns_are_picked_in_the_order_given() -> Result<()> {
    let text = "name,x,y\n\"Doe, \"\"J\"\"\nsenior\",1,2\nRoe,3,4\n";
    let table = read_with(text, &TextOptions::new().columns([-1, 1]))?;
    assert_eq!(table.values, array![[2, 1], [4, 3]]);
    assert_eq!(table.names.unwrap(), ["y", "x"]);
    let outside = read_with("1,2\n", &TextOptions::new().columns([2]));
    assert_refused(outside, ErrorKind::Index, &["`columns`", "-2 to 1"]);
    Ok(())
}

#[test]
fn a_first_row_with_only_gaps_for_numbers_is_kept() -> Result<()> {
    let options = TextOptions::new().columns([1]).missing(0.0);
    for text in ["city,people\nGraz,NA\nLinz,3\n", "city,people\nGraz,\nLinz,3\n"] {
        let table = read_with(text, &options)?;
        assert_eq!((table.values, table.names), (array![[0], [3]], Some(vec!["people".into()])));
    }
    Ok(())
}

#[test]
fn a_declared_header_may_stand_alone() -> Result<()> {
    let table = read_with("a,b\n", &TextOptions::new().header(true))?;
    assert_eq!((table.values.shape(), table.names.unwrap().len()), (&[0, 2][..], 2));
    Ok(())
}

#[test]
fn each_dtype_is_read_exactly_or_refused() -> Result<()> {
    let read = |text, dtype| read_with(text, &TextOptions::new().dtype(dtype)).map(|t| t.values);
    let integers = "-9223372036854775808 9007199254740993 9.007199254740993000e+15 -0.0 250e-1";
    let want = [i64::MIN, (1 << 53) + 1, (1 << 53) + 1, 0, 25];
    assert_eq!(read(integers, DType::I64)?.to_vec::<i64>()?, want);
    assert_eq!(read("18446744073709551615", DType::U64)?.item::<u64>()?, u64::MAX);
    assert_eq!(read("TRUE,false\n0,1", DType::Bool)?.to_vec::<bool>()?, [true, false, false, true]);
    let want = [Complex::new(1.0, -2.0), Complex::new(0.0, 3.0), Complex::new(4.0, 0.0)];
    assert_eq!(read("(1-2j) 3j 4", DType::Complex128)?.to_vec::<Complex<f64>>()?, want);
    let misfits =
        [("1 256", DType::U8), ("1 -1", DType::U64), ("1 2.5", DType::I32), ("1 2j", DType::F64)];
    for (text, dtype) in misfits {
        assert_refused(read(text, dtype), ErrorKind::Value, &["column 2", dtype.name(), "`dtype`"]);
    }
    Ok(())
}

#[test]
fn unusable_options_are_refused() {
    let new = TextOptions::new;
    let nan_as_integer = new().dtype(DType::I8).missing(f64::NAN);
    let table = [new().delimiter('e'), new().decimal(';'), new().columns([0; 0]), nan_as_integer];
    for options in table {
        assert_refused(read_with("1,2\n", &options), ErrorKind::Value, &["loadtxt:"]);
    }
}

#[test]
fn a_table_that_threads_share_keeps_its_order_and_its_line_numbers() -> Result<()> {
    let line = |row| {
        if row % 1000 == 0 { format!("\r\n# é\r\n{row},1\r\n") } else { format!("{row},1\r\n") }
    };
    let text = String::from_iter((0..30_000).map(line));
    for (_, values) in at_every_level("loadtxt", || Ok(read(&text)?.values)) {
        assert!(values.slice(s![.., 0])? == Array::from_iter(0..30_000));
    }
    let spoilt = text.replace("\n20500,1", "\n20500,x").replace("\n29000,1", "\n29000");
    assert_refused(read(&spoilt), ErrorKind::Format, &["line 20543, column 2"]);
    Ok(())
}

proptest! {
    #![proptest_config(cases(2048))]

    #[test]
    fn a_decimal_of_any_length_is_read_as_rust_reads_it(
        cells in vec((select(&["", "-", "+"][..]), [0..10_usize, 0..10], any::<[u32; 2]>(), select(&["", "", "e2", "E-1"][..])), 8),
    ) {
        let spell = |&(sign, [left, right], [a, b], exponent): &(&str, [usize; 2], [u32; 2], &str)| {
            let [whole, fraction] = [a, b].map(|digits| format!("{digits:010}"));
            let point = if right > 0 { "." } else { "" };
            let left = left.max(usize::from(right == 0));
            format!("{sign}{}{point}{}{exponent}", &whole[10 - left..], &fraction[10 - right..])
        };
        let cells = Vec::from_iter(cells.iter().map(spell));
        let read = |dtype| read_with(&cells.join(","), &TextOptions::new().delimiter(',').dtype(dtype));
        let doubles = Array::from_iter(cells.iter().map(|cell| cell.parse::<f64>().unwrap()));
        let singles = Array::from_iter(cells.iter().map(|cell| cell.parse::<f32>().unwrap()));
        for want in [doubles, singles] {
            assert_eq!(read(want.dtype())?.values.as_bytes(), want.as_bytes());
        }
    }

    #[test]
    fn any_jumble_gives_an_error_or_a_table_that_it_could_hold(
        parts in vec(select(&["1", "0", "250", ".", ",", ",", ";", " ", "\t", "\n", "\n", "\r", "\"", "#", "-", "e", "é", "NA"][..]), 0..24),
        choice in 0..10_usize,
    ) {
        let (text, new) = (parts.concat(), TextOptions::new);
        let options = [
            new(), new().header(true), new().header(false), new().missing(0.0).dtype(DType::U8),
            new().columns([-1]), new().decimal(','), new().max_rows(0), new().skip_rows(1).delimiter(' '),
            new().columns([1]), new().columns([-2]).header(true).missing(0.0),
        ];
        if let Ok(Table { values, names, .. }) = read_with(&text, &options[choice]) {
            assert!(values.size() <= text.len());
            assert!(names.is_none_or(|names| names.len() == values.shape()[1]));
        }
    }
}
