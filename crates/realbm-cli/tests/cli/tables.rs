//! Delimited text as people save it gives the clean file's numbers, or an error with the way out.

use realbm::data::{ColumnChoice, Decimal, Header, Layout, Rows, Table, TableOptions};
use realbm::{Categories, Message, Result, Vocabulary};

use crate::support::{Folder, SMALL, assert_has, values_of};

const CLEAN: &str = "site,größe,mass\nOak,1.5,-20\nElm,2.25,NA\nAsh,1234.5,0.125\n";
const VALUES: &str = "[1.5, -20.0, 2.25, NaN, 1234.5, 0.125]";

fn open(bytes: impl AsRef<[u8]>, options: &TableOptions) -> Result<Table> {
    let folder = Folder::new();
    Table::open(folder.write("t.csv", bytes), options)
}

fn numbers_alone() -> ColumnChoice {
    let mut choice = ColumnChoice::default();
    choice.categories = Categories::None;
    choice
}

fn read_with(bytes: impl AsRef<[u8]>, options: &TableOptions) -> Result<(Layout, String)> {
    let table = open(bytes, options)?;
    let block = table.read(&table.choose(&numbers_alone())?, &[])?;
    Ok((block.layout(), format!("{:?}", values_of(&block))))
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> (Layout, String) {
    read_with(bytes, &TableOptions::default()).unwrap()
}

#[track_caller]
fn refusal(text: &str) -> String {
    read_with(text, &TableOptions::default()).unwrap_err().message().worded(&Flags)
}

struct Flags;

impl Vocabulary for Flags {
    fn setting(&self, name: &str, value: Option<&str>) -> String {
        format!("--{name} {}", value.unwrap_or_default())
    }
}

fn named(names: &[&str]) -> Layout {
    Layout::Columns(names.iter().map(|name| name.to_string()).collect())
}

fn options(change: impl FnOnce(&mut TableOptions)) -> TableOptions {
    let mut options = TableOptions::default();
    change(&mut options);
    options
}

#[test]
fn every_way_of_saving_reads_as_the_clean_file() {
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n \n\n"),
        format!("{CLEAN},,\n,,\n"),
        CLEAN.replace("Oak", " \"Oak, \"\"old\"\"\nand tall\""),
        CLEAN.replace("NA", ""),
        CLEAN.replace("NA", "?"),
        CLEAN.replace("NA", "#N/A"),
        CLEAN.replace("-20", "−２０"),
        CLEAN.replace("-20", "($20.00)"),
        CLEAN.replace("-20", "20-"),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        CLEAN.replace("1234.5", "1.2345E+03"),
        CLEAN.replace("1.5", "\"1,5\"").replace("2.25", "\"2,25\"").replace("1234.5", "\"1234,5\""),
        european.replace("1234,5", "1.234,5"),
        european.replace("1234,5", "1\u{a0}234,5"),
        format!("sep=;\n{european}"),
        format!("Trees, by site\n\n{european}"),
        format!("Trees,,\nRows:,3,\n,,\n{CLEAN}"),
        format!("# exported today\n# rows, 3\n{CLEAN}"),
        format!(",Measured,Measured\n{CLEAN}"),
        format!("{header}\n,(m),kg\n{body}"),
        format!("{header}\n-,-,-\n{body}"),
        format!("{CLEAN}Total,1238.25,-19.875\n"),
        format!("{CLEAN}\nSource: a survey\n"),
        CLEAN.replace("Ash", &format!("{header}\nAsh")),
        CLEAN.replacen("site,", "", 1),
        european,
    ];
    let utf16 = |bytes: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(bytes).collect();
    let encoded: [Vec<u8>; 3] = [
        utf16(u16::to_le_bytes, &format!("\u{feff}{CLEAN}")),
        utf16(u16::to_be_bytes, &format!("\u{feff}{CLEAN}")),
        CLEAN.chars().map(|letter| letter as u8).collect(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let shown = String::from_utf8_lossy(&bytes);
        let found = read_with(&bytes, &TableOptions::default()).map_err(|error| error.to_string());
        assert_eq!(found, Ok((named(&["größe", "mass"]), VALUES.to_owned())), "{shown}");
        let whole = open(&bytes, &TableOptions::default()).unwrap().choose(&ColumnChoice::default()).unwrap();
        let sites = whole.layout.labels(0).unwrap_or_default();
        assert!(whole.columns.len() == 3 && sites.len() == 3 && sites[..2] == ["Ash", "Elm"], "{shown}");
    }
}

#[test]
fn utf_16_without_its_mark_needs_the_encoding_named() {
    let bytes: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let refusal = read_with(&bytes, &TableOptions::default()).unwrap_err();
    assert_has(&refusal.message().worded(&Flags), &["--encoding utf-16le"]);
    let found = read_with(&bytes, &options(|options| options.encoding = Some("utf-16le".into())));
    assert_eq!(found.unwrap(), (named(&["größe", "mass"]), VALUES.to_owned()));
}

#[test]
fn one_letter_of_windows_1252_is_read_right() {
    for name in ["é", "durée", "°C", "µ", "µg", "size µm", "€", "price €", "£", "cost £", "m²", "naïve"]
    {
        let bytes = |text: String| {
            Vec::from_iter(text.chars().map(|letter| if letter == '€' { 0x80 } else { letter as u8 }))
        };
        assert_eq!(read(bytes(format!("{name},b\n1.5,2\n"))).0, named(&[name, "b"]));
    }
}

#[test]
fn a_bad_byte_in_utf_8_is_never_silent() {
    let folder = Folder::new();
    // The detector weighs the start of the text, so it sees only the first of these bytes.
    for (copies, parts) in
        [(1, ["windows-1252", "--encoding"]), (9000, ["line 18002, column \"site\"", "--encoding"])]
    {
        let rows = "Zürich,1.5,2\n東京,2.5,7\n".repeat(copies);
        folder.write(
            "t.csv",
            ["site,größe,durée\n".as_bytes(), rows.as_bytes(), b"Gen\xe8ve,4.5,3\n"].concat(),
        );
        let fit = |flags: &str| folder.ok(&format!("fit t.csv -o model {SMALL} {flags}")).stderr;
        assert_has(&fit("--quiet"), &parts);
        assert_has(&fit("--encoding utf-8"), &["\"größe\", \"durée\""]);
    }
}

#[test]
fn an_error_about_a_cell_carries_its_row_and_column() {
    let error =
        read_with("Title\n\nx,y\n1.5,2\n\n2.5,3o\n3.5,9\n", &TableOptions::default()).unwrap_err().message();
    let (row, column) = (error.row().unwrap(), error.column().unwrap());
    assert_eq!((row.index, row.place.as_deref(), column.index), (1, Some("line 6"), 1));
    assert_eq!(Vec::from_iter(error.settings()), ["missing", "skip", "ignore"]);
    assert!(!error.to_string().contains("--"));
}

#[test]
fn a_first_row_of_numbers_is_data_unless_it_counts_the_columns() {
    assert_eq!(read("1.5,2\n3,4\n"), (Layout::Unnamed, "[1.5, 2.0, 3.0, 4.0]".to_owned()));
    assert_eq!(read("NA,?\n3,4\n5,6\n").1, "[NaN, NaN, 3.0, 4.0, 5.0, 6.0]");
    assert_eq!(read("1,5;2,5\n3;4,25\n").1, "[1.5, 2.5, 3.0, 4.25]");
    assert_eq!(read("x,1.5\ny,2\n"), (named(&["column_2"]), "[1.5, 2.0]".to_owned()));
    assert_eq!(read("0,1\n1.5,2\n3,4\n"), (named(&["0", "1"]), "[1.5, 2.0, 3.0, 4.0]".to_owned()));
    assert_eq!(read("# x y\n1.5 2\n3 4\n"), (named(&["x", "y"]), "[1.5, 2.0, 3.0, 4.0]".to_owned()));
}

#[test]
fn one_column_is_not_split() {
    assert_eq!(read("body mass\n1,5\n2,25\n7\n"), (named(&["body mass"]), "[1.5, 2.25, 7.0]".to_owned()));
    assert_eq!(read("body mass\n1.5\n7\n"), (named(&["body mass"]), "[1.5, 7.0]".to_owned()));
    assert_eq!(read("share\n12%\n0\n7.5%\n").1, "[0.12, 0.0, 0.075]");
}

#[test]
fn an_ambiguous_table_names_the_flag_that_settles_it() {
    let marks = "a;b\n1,234;5\n2,500;6\n";
    assert_has(&refusal(marks), &["line 2", "1,234", "--decimal"]);
    let with = |mark| read_with(marks, &options(|options| options.decimal = Some(mark))).unwrap().1;
    assert_eq!(with(Decimal::Comma), "[1.234, 5.0, 2.5, 6.0]");
    assert_eq!(with(Decimal::Point), "[1234.0, 5.0, 2500.0, 6.0]");
    assert_eq!(read("a;b\n1,234;5,5\n2,500;6\n").1, "[1.234, 5.5, 2.5, 6.0]");

    let years = "2019,2020,2021\n5,3,4\n9,8,7\n";
    assert_has(&refusal(years), &["line 1", "--header 1", "--header none"]);
    let with = |header| read_with(years, &options(|options| options.header = Some(header))).unwrap();
    assert_eq!(with(Header::Line(1)).0, named(&["2019", "2020", "2021"]));
    assert!(with(Header::Absent).1.starts_with("[2019.0, "));

    let two_headers = "x,y\nfurlongs,stone\n5,3\n9,8\n";
    assert_has(&refusal(two_headers), &["line 1", "line 2", "--skip 2"]);
    assert_eq!(
        read_with(two_headers, &options(|options| options.skip = vec![2])).unwrap().0,
        named(&["x", "y"])
    );
}

#[test]
fn options_name_an_encoding_and_more_missing_values() {
    let shift_jis = read_with(
        b"\x91\xcc\x8f\x64\n1.5\n",
        &options(|options| options.encoding = Some("shift_jis".into())),
    );
    assert_eq!(shift_jis.unwrap().0, named(&["体重"]));
    let gaps = options(|options| options.missing = vec!["-999".into(), "lost".into()]);
    assert_eq!(read_with("x\n1.5\n-999.0\nlost\n", &gaps).unwrap().1, "[1.5, NaN, NaN]");
}

#[test]
fn one_bad_cell_is_an_error_wherever_it_is() {
    let rows = ["1.5,2", "2.5,3", "3.5,9", "4.5,7"];
    for (line, (bad, cause)) in (2..).zip([
        ("1.5.,2", "not a number"),
        ("\"2,5\",3", "decimal comma"),
        ("3.5%,9", "per cent"),
        ("1e999,7", "infinite"),
    ]) {
        let mut rows = rows;
        rows[line - 2] = bad;
        assert_has(
            &refusal(&format!("x,y\n{}\n", rows.join("\r"))),
            &[&format!("line {line}, column \"x\""), cause],
        );
    }
    assert_has(&refusal("x,y\n1.5,2\n2.5,true\n3.5,9\n"), &["line 3", "not a number"]);
    assert_has(&refusal("1.5,2o\n2.5,3\n3.5,9\n"), &["line 1", "2o"]);
    assert_has(&refusal("name,x\nOak,1o\nElm,3\nAsh,9\n"), &["line 2"]);
    assert_has(&refusal("x,note\n1,\"open\n2,b\n3,\"c\"\n"), &["line 2", "quote"]);
    assert_has(&refusal("x,y\n1,2,3\n2,5,6\n4,5\n"), &["line 2", "3 cells"]);
}

#[test]
fn columns_that_measure_nothing_are_left_out_with_a_notice() {
    let text = ",when,patient_id,site,spare,x,x,gap\n7,2024-01-31,12,Oak,,1.5,5,3 mm\n3,2024-02-01,12,Elm,,2.5,6,4 mm\n";
    let table = open(text, &TableOptions::default()).unwrap();
    let whole = table.choose(&ColumnChoice::default()).unwrap().layout;
    assert_eq!(whole.names().unwrap(), ["when", "patient_id", "site", "x", "x.1", "gap"]);
    let chosen = table.choose(&numbers_alone()).unwrap();
    assert_eq!(chosen.layout, named(&["patient_id", "x", "x.1"]));
    assert_has(
        &Message::join(chosen.notices, "\n").to_string(),
        &["row numbers: \"column_1\"", "dates: \"when\"", "text: \"site\""],
    );
    assert_has(
        &Message::join(chosen.warnings, "\n").to_string(),
        &["\"patient_id\" looks like an identifier", "\"spare\" is empty", "remove the unit"],
    );
    assert_eq!(read("n,x\n1,5\n2,3\n3,8\n4,1\n").0, named(&["x"]));

    let choice = ColumnChoice::new(vec!["X.1,1,x".into()], vec!["6".into()]);
    assert_eq!(table.choose(&choice).unwrap().columns, [6, 0]);
}

#[test]
fn cells_come_back_as_they_went_in() {
    let table = open("site;x\n\"Oak; \"\"old\"\"\";1,50\n Elm ;NA\n", &TableOptions::default()).unwrap();
    let block = table.read(&table.choose(&ColumnChoice::default()).unwrap(), &[0, 1]).unwrap();
    assert_eq!([block.texts(0), block.texts(1)], [["Oak; \"old\"", "1,50"], [" Elm ", "NA"]]);
}
