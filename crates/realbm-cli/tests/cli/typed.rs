//! Parquet files and workbooks are read by their types, and levels match across formats.

use realbm::data::{ColumnChoice, ColumnType, Table, TableOptions};

use crate::support::{Folder, SMALL, assert_has, cloud, fixture, values_of};

fn with(names: &[&str]) -> Folder {
    let folder = Folder::new();
    names.iter().for_each(|name| drop(folder.write(name, fixture(name))));
    folder
}

fn open(folder: &Folder, name: &str) -> Table {
    Table::open(folder.path(name), &TableOptions::default()).unwrap()
}

fn kinds(table: &Table) -> Vec<ColumnType> {
    table.columns().iter().map(|column| column.kind.clone()).collect()
}

fn number(decimals: u8) -> ColumnType {
    ColumnType::Number { decimals: Some(decimals) }
}

fn column(csv: &str, at: usize) -> Vec<&str> {
    csv.lines().skip(1).map(|line| line.split(',').nth(at).unwrap()).collect()
}

/// A table of the columns a, b and g, in which g goes through `levels`.
fn cycling(levels: &[&str]) -> String {
    let line = |([a, b, _], level): ([f64; 3], &&str)| format!("{a},{b},{level}\n");
    "a,b,g\n".to_owned() + &cloud(60).into_iter().zip(levels.iter().cycle()).map(line).collect::<String>()
}

#[test]
fn every_format_gives_the_same_types() {
    let names = ["plots.csv", "plots.csv.gz", "plots-snappy.parquet", "plots.xlsx"];
    let folder = with(&names);
    for name in names {
        let expected = [ColumnType::Category, ColumnType::Date, number(2), number(3), ColumnType::Whole];
        assert_eq!(kinds(&open(&folder, name)), expected, "{name}");
    }
}

#[test]
fn text_keeps_its_decimals_nulls_and_levels() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "price;share;small;n;long;paid;kind;none\n\
         1,50;12%;1,5e-3;1.200;0,12345678901234567;True;b;\n\
         2,00;7,5%;2e-1;NA;1;FALSE;a;\n",
    );
    let table = open(&folder, "t.csv");
    let (unrounded, levels) = (ColumnType::Number { decimals: None }, ["FALSE".into(), "True".into()]);
    assert_eq!(kinds(&table)[..5], [number(2), number(3), number(4), ColumnType::Whole, unrounded]);
    assert_eq!(kinds(&table)[5..], [ColumnType::Boolean { levels }, ColumnType::Category, ColumnType::Empty]);
    assert_eq!(Vec::from_iter(table.columns().iter().map(|column| column.nulls)), [0, 0, 0, 1, 0, 0, 0, 2]);
    assert_eq!(
        table.levels(&[6, 3]).unwrap(),
        [Some(vec!["a".into(), "b".into()]), Some(vec!["1.200".into()])]
    );
}

#[test]
fn a_level_called_none_is_a_level_in_a_typed_file() {
    let folder = with(&["none_category.parquet"]);
    let fit = folder.ok(&format!("fit none_category.parquet -o model --by g {SMALL}"));
    assert_has(&fit.stderr, &["\"High\" 33.3%, \"Low\" 33.3%, \"None\" 33.3%"]);
    assert_eq!(
        column(&folder.ok("impute model none_category.parquet").stdout, 3)[..3],
        ["None", "Low", "High"]
    );
}

#[test]
fn text_says_what_it_read_as_missing_and_a_flag_undoes_it() {
    let folder = Folder::new();
    folder.write("t.csv", cycling(&["None", "Low", "High"]));
    let fit = |flags: &str| folder.ok(&format!("fit t.csv -o model --by g {SMALL}{flags}")).stderr;
    assert_has(&fit(""), &["column \"g\": read as missing: \"None\"", "--not-missing None"]);
    assert_has(&fit(" --not-missing None"), &["\"None\" 33.3%"]);
    let filled = folder.ok("impute model t.csv");
    assert_eq!((column(&filled.stdout, 2)[0], filled.stderr.as_str()), ("None", ""));
}

#[test]
fn booleans_are_0_and_1_to_a_model_that_has_them() {
    let folder = with(&["bool.parquet"]);
    assert_has(
        &folder.ok(&format!("fit bool.parquet -o model --categories none {SMALL}")).stderr,
        &["true or false: \"flag\""],
    );
    folder.ok(&format!("fit bool.parquet -o model --columns a,b,c,flag --categories none {SMALL}"));
    let copy = folder.ok("impute model bool.parquet").stdout;
    assert_eq!(column(&copy, 3)[2..4], ["true", "false"]);
    let scores = folder.ok("score model bool.parquet").stdout;
    for (yes, no) in [("1", "0"), ("True", "False")] {
        folder.write("t.csv", copy.replace("true", yes).replace("false", no));
        assert_eq!(folder.ok("score model t.csv").stdout, scores);
    }
    folder.write("t.csv", "a,b,c,flag\n50,50,50,True\n50,50,50,\n50,50,50,False\n");
    assert!(matches!(
        column(&folder.ok("impute model t.csv").stdout, 3)[..],
        ["True", "True" | "False", "False"]
    ));
}

#[test]
fn a_typed_number_is_not_read_with_the_mark_of_the_text_around_it() {
    let table = open(&with(&["typed_among_text.xlsx"]), "typed_among_text.xlsx");
    let rows = table.read(&table.choose(&ColumnChoice::new(vec!["a".into()], vec![])).unwrap(), &[]).unwrap();
    assert_eq!(values_of(&rows), [1.5, 2.5, 1.234]);
}

#[test]
fn every_parquet_type_is_copied_as_it_is() {
    let folder = with(&["copied_columns.parquet", "types.parquet", "spark.parquet"]);
    folder.write("t.csv", cycling(&["x"]));
    folder.ok(&format!("fit t.csv -o model --ignore g {SMALL}"));
    let copied = |name: &str| {
        let filled = folder.ok(&format!("impute model {name}")).stdout;
        Vec::from_iter(filled.lines().skip(1).map(|line| line.splitn(3, ',').last().unwrap().to_owned()))
    };
    assert_eq!(copied("copied_columns.parquet"), ["2020-01-01 09:00:00.123456789,123"]);
    assert_eq!(copied("spark.parquet"), ["1969-12-31 23:59:59.000001", ""]);
    let first = "2020-01-01 09:00:00.500+00:00,1969-12-31,09:30:00.000000001,-0.05,18446744073709551615,0.1,007,\
                 00010203-0405-0607-0809-0a0b0c0d0e0f";
    assert_eq!(copied("types.parquet"), [first, ",,,,,,,"]);
    let table = open(&folder, "types.parquet");
    assert_eq!(kinds(&table)[2..5], [ColumnType::Date, ColumnType::Date, ColumnType::Date]);
    assert_eq!(kinds(&table)[5..9], [number(2), ColumnType::Whole, number(1), ColumnType::Category]);
}

#[test]
fn a_level_is_found_in_any_spelling_of_its_value() {
    let cases: [[&[&str]; 2]; 5] = [
        [&["1.0", "2.5"], &["1", "2.50"]],
        [&["09:00:00.123456", "10:00:00"], &["09:00:00.123456789", "10:00:00.000"]],
        [&["true", "false"], &["True", "FALSE"]],
        [&["123.", "0.10000000149011612"], &["123", "0.1"]],
        [&["2020-01-01 00:00:00.000 +00:00", "2020-01-02"], &["2020-01-01", "2020-01-02T00:00:00"]],
    ];
    for [fitted, other] in cases {
        let folder = Folder::new();
        folder.write("fitted.csv", cycling(fitted));
        folder.write("other.csv", cycling(other));
        folder.ok(&format!("fit fitted.csv -o model --by g {SMALL}"));
        assert_eq!(folder.ok("score model other.csv").stdout, folder.ok("score model fitted.csv").stdout);
        assert_eq!(column(&folder.ok("impute model other.csv").stdout, 2)[..2], *other);
        let drawn = folder.ok(&format!("sample model -n 1 --given g={}", other[0])).stdout;
        assert_eq!(column(&drawn, 2), fitted[..1]);
    }
}

#[test]
fn levels_that_differ_stay_apart() {
    let folder = Folder::new();
    folder.write("t.csv", cycling(&["1", "01", "9007199254740992"]));
    folder.ok(&format!("fit t.csv -o model --by g {SMALL}"));
    for level in ["1.0", "9007199254740993"] {
        folder.write("new.csv", cycling(&[level]));
        folder.fails("score model new.csv", 1, &["line 2", "is none of the categories"]);
    }
}

#[test]
fn a_page_with_a_wrong_checksum_is_refused() {
    with(&["bad_checksum.parquet"]).fails("fit bad_checksum.parquet -o model", 1, &["checksum"]);
}
