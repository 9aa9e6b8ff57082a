//! Awkward tables give the right rows under the right names, or an error with the cause.

use realbm::data::{ColumnChoice, Rows, Table, TableOptions};

use crate::support::{Folder, SMALL, assert_has, cloud, csv, fixture, values_of};

fn with(names: &[&str]) -> Folder {
    let folder = Folder::new();
    names.iter().for_each(|name| drop(folder.write(name, fixture(name))));
    folder
}

fn open(bytes: impl AsRef<[u8]>) -> Table {
    try_open(bytes).unwrap()
}

fn try_open(bytes: impl AsRef<[u8]>) -> realbm::Result<Table> {
    Table::open(Folder::new().write("t", bytes), &TableOptions::default())
}

fn notices(table: &Table) -> String {
    realbm::Message::join(table.notices().to_vec(), "\n").to_string()
}

/// Every cell of one column, as text.
fn texts(table: &Table, column: usize) -> Vec<String> {
    let block = table.read(&table.choose(&ColumnChoice::default()).unwrap(), &[column]).unwrap();
    (0..block.len()).flat_map(|row| block.texts(row)).collect()
}

/// Sixty rows of a label and three numbers.
fn rows(label: impl Fn(usize) -> String) -> String {
    let line = |(row, [a, b, c]): (usize, [f64; 3])| format!("{},{a:.2},{b:.2},{c:.2}\n", label(row));
    cloud(60).into_iter().enumerate().map(line).collect()
}

fn site(row: usize) -> String {
    format!("s{row}")
}

#[test]
fn a_header_of_numbers_is_never_a_row() {
    for header in ["site,2010,2015,2019", "site,2019,2015,2010", "site,2010,2015,total"] {
        let table = open(format!("{header}\n{}", rows(site)));
        assert_eq!((table.names().join(","), table.rows()), (header.to_owned(), 60));
    }
    for top in ["Details,Values,,\nsite,2010,2015,2019", "site,2010,2015,2019\n,kg,kg,kg"] {
        let table = open(format!("{top}\n{}", rows(site)));
        assert_eq!((table.names()[3].as_str(), table.rows()), ("2019", 60), "{top}");
    }
    let folder = Folder::new();
    for header in ["site,1,2,5", "site,450.5,532,780", "site,2015,2010,2019"] {
        folder.write("t.csv", format!("{header}\n{}", rows(site)));
        folder.fails("fit t.csv -o model", 1, &["line 1", "--header 1", "--header none"]);
    }
    assert_eq!(open(rows(site)).rows(), 60);
    assert_eq!(open(rows(|row| (2000 + row).to_string())).rows(), 60);
}

#[test]
fn a_header_of_two_rows_names_columns_by_both() {
    let folder = with(&["merged1.xlsx", "merged2.xlsx"]);
    let names = ["height a", "height b", "weight a", "weight b"];
    assert_eq!(open(fixture("merged1.xlsx")).names()[1..], names);
    folder.ok(&format!("fit merged1.xlsx -o model {SMALL}"));
    assert_eq!(folder.ok("score model merged2.xlsx").stdout, folder.ok("score model merged1.xlsx").stdout);

    let body = rows(site).replace('\n', ",1.5\n");
    for top in [
        "site,height,,weight,\n,a,b,a,b",
        ",height,height,weight,weight\nsite,a,b,a,b",
        ",height,height,weight,weight\n,a,b,a,b\nsite,,,,",
        "Trees,,,,\n,height,,weight,\nsite,a,b,a,b\n,cm,cm,kg,kg",
    ] {
        let table = open(format!("{top}\n{body}"));
        assert_eq!(
            (table.names().join(","), table.rows()),
            (format!("site,{}", names.join(",")), 60),
            "{top}"
        );
    }
    let years = open(format!(",height,,weight,\nsite,2019,2020,2019,2020\n{body}"));
    assert_eq!((years.names()[4].as_str(), years.rows()), ("weight 2020", 60));
}

#[test]
fn row_names_under_a_short_header_are_read() {
    let text = "\"a\" \"b\"\n\"7\" 1.5 2.5\n\"2\" 3.1 0.2\n\"5\" 2.2 4.4\n";
    for text in [text.to_owned(), text.replace(' ', ","), text.replace(' ', "\t")] {
        let table = open(text);
        let block = table.read(&table.choose(&ColumnChoice::default()).unwrap(), &[]).unwrap();
        assert_eq!(block.layout().names().unwrap(), ["a", "b"]);
        assert_eq!(values_of(&block), [1.5, 2.5, 3.1, 0.2, 2.2, 4.4]);
    }
    assert!(try_open("a,b\n7,5,2\n2,1,3\n5,2,4\n").is_err(), "these may be decimal commas");
}

#[test]
fn closing_rows_are_skipped_with_a_notice() {
    let (grade, header) = (|row: usize| ["Good", "Poor"][row % 2].to_owned(), "site,a,b,c\n");
    let [a, b, c] = [0, 1, 2].map(|at| cloud(60).iter().map(|row| row[at]).sum::<f64>() / 60.0);
    let cases = [
        (rows(site), ",,,\n,,,\n".to_owned(), "empty rows at the end: 2, from line 62"),
        (rows(site), "Average,1,2,3\n".to_owned(), "from line 62 on: \"Average\""),
        (rows(site), ",,,\nSum,1,2,3\nMean,1,2,3\nSD,1,2,3\nMin,1,2,3\nMax,1,2,3\n".to_owned(), "\"Max\""),
        (rows(grade), format!("Average,{a:.1},{b:.2},{c:.2}\n"), "\"Average\""),
        (rows(site), "\nSource: a survey\n".to_owned(), "no data: 2, from line 62"),
    ];
    for (body, end, notice) in cases {
        let table = open(format!("{header}{body}{end}"));
        assert_eq!((table.rows(), texts(&table, 0).len()), (60, 60), "{end}");
        assert_has(&notices(&table), &[notice]);
    }
    for (body, end) in [(rows(grade), "Average,11,0.7,30\n"), (rows(site), "Max,11,0.7,30\n")] {
        assert_eq!(open(format!("{header}{body}{end}")).rows(), 61, "{end} is a level or a name");
    }
}

#[test]
fn a_row_of_bare_delimiters_keeps_its_place() {
    let folder = Folder::with_model();
    folder.write("t.csv", "a,b,c\n,,\n10,0.5,2\n\n,,\n11,0.7,4\n\n");
    folder.write("spelled.csv", "a,b,c\nNA,NA,NA\n10,0.5,2\nNA,NA,NA\n11,0.7,4\n");
    for command in ["score", "impute"] {
        let [bare, spelled] =
            ["t", "spelled"].map(|name| folder.ok(&format!("{command} model {name}.csv")).stdout);
        assert_eq!((bare.lines().count(), &bare), (5, &spelled));
    }
    assert_eq!(texts(&open("x\n1.5\n\"\"\n\n2.5\n"), 0), ["1.5", "", "2.5"]);
    assert_eq!(texts(&open(",\n1.5,2\n2.5,7\n"), 0), ["", "1.5", "2.5"]);
}

#[test]
fn copied_text_reads_back_and_is_no_formula() {
    let folder = Folder::with_model();
    let plain = ["-5%", "-$5", "+44 20 7946 0000", "--", "'tis", "a, -b"];
    let risky = ["x;=1+1", "=1+1", "-1+1", "@SUM(A1)", "x;\"=1+1", "x\n+A1", "x\t=1", "-5;=1", "'=1"];
    let cells = [&plain[..], &risky].concat();
    let line = |cell: &&str| format!("10,,2,\"{}\"\n", cell.replace('"', "\"\"").replace("'=", "''="));
    folder.write("t.csv", "a,b,c,note\n".to_owned() + &cells.iter().map(line).collect::<String>());
    for name in ["out.csv", "out.tsv"] {
        folder.ok(&format!("impute model t.csv -o {name}"));
        assert_eq!(texts(&open(folder.read(name)), 3), cells, "{name}");
    }
    let written = folder.text("out.csv");
    assert_has(&written, &[",-5%\n", ",-$5\n", ",+44 20 7946 0000\n", ",--\n", ",'tis\n", ",\"a, -b\"\n"]);
    for cell in written.lines().skip(1 + plain.len()).flat_map(|line| line.split([',', ';', '\t'])) {
        let cell = cell.trim_start_matches('"');
        assert!(!cell.starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok(), "{cell}");
    }
}

#[test]
fn an_amount_to_date_is_a_number() {
    let (folder, line) =
        (Folder::new(), |[a, b, _]: [f64; 3]| format!("{},{:.0},{b}\n", 5000.0 * a, 45000.0 + 99.0 * b));
    folder.write(
        "t.csv",
        "sales_to_date,due_date,b\n".to_owned() + &cloud(60).into_iter().map(line).collect::<String>(),
    );
    let fit = |flags: &str| folder.ok(&format!("fit t.csv -o model {SMALL}{flags}")).stderr;
    assert_has(&fit(""), &["3 columns: \"sales_to_date\", "]);
    assert_has(
        &fit(" --categories none"),
        &["left out as dates: \"due_date\"\n", "2 columns: \"sales_to_date\", "],
    );
}

#[test]
fn long_whole_numbers_are_never_called_constant() {
    let folder = Folder::new();
    let write = |count: usize| {
        folder.write(
            "t.csv",
            "x,a,b,c\n".to_owned() + &rows(|row| (1_200_000_000_000_000_000 + row * 7 % count).to_string()),
        )
    };
    write(60);
    for flags in ["", " --categories none"] {
        let fit = folder.ok(&format!("fit t.csv -o model {SMALL}{flags}")).stderr;
        assert!(fit.contains("floats do not keep: \"x\"") && !fit.contains("constant"), "{fit}");
    }
    folder.fails("fit t.csv -o model --columns x,a", 1, &["column \"x\"", "floats do not keep"]);
    write(2);
    folder.ok(&format!("fit t.csv -o model {SMALL}"));
    assert_has(
        &folder.ok("sample model -n 50").stdout,
        &["\n1200000000000000000,", "\n1200000000000000001,"],
    );
}

#[test]
fn a_formula_without_its_value_is_an_error_where_it_is_used() {
    let names = ["uncached_formulas.xlsx", "zeroed_formulas.xlsx"];
    let folder = with(&names);
    for name in names {
        folder.fails(
            &format!("fit {name} -o model"),
            1,
            &["row 2, column \"c\"", "cell C2", "no saved value"],
        );
        folder.ok(&format!("fit {name} -o model --ignore c {SMALL}"));
        folder.fails(&format!("impute model {name}"), 1, &["cell C2"]);
    }
}

#[test]
fn a_merged_cell_gives_its_value_to_every_row() {
    assert_eq!(texts(&open(fixture("merged_index.xlsx")), 0), [["p"; 150], ["q"; 150]].concat());
    let titled = open(fixture("titled.xlsx"));
    assert_eq!((titled.names().join(","), texts(&titled, 0).concat()), ("site,plot,a".into(), "ppqq".into()));
    assert_has(&open(fixture("merged_index.ods")).warnings()[0].to_string(), &["merged cells", "xlsx"]);
}

#[test]
fn an_index_is_left_out_whatever_it_holds() {
    let folder = with(&["float_index.parquet"]);
    folder.write("t.csv", ",a,b,c\n".to_owned() + &rows(|row| format!("{}", row as f64 / 10.0)));
    for name in ["float_index.parquet", "t.csv"] {
        let fit = folder.ok(&format!("fit {name} -o model {SMALL}")).stderr;
        assert_has(&fit, &["left out as", "3 columns: \"a\", \"b\", \"c\""]);
    }
}

#[test]
fn a_folder_of_parquet_files_is_one_table() {
    let parts = [0, 1, 2].map(|part| format!("dask_parts/part.{part}.parquet"));
    let folder = with(&parts.each_ref().map(String::as_str));
    folder.write("dask_parts/_SUCCESS", "");
    assert_has(&folder.ok(&format!("fit dask_parts -o model {SMALL}")).stderr, &["35 rows: 3 columns"]);
    let scores = folder.ok(&format!("score model {} {}", parts[1], parts[2])).stdout;
    assert_eq!(folder.ok("score model dask_parts").stdout, scores);
    folder.fails(&format!("fit dask_parts -o {}", parts[1]), 2, &["which is an input"]);

    folder.write("hive/year=9/site=New%20York/000_0", fixture(&parts[1]));
    folder.write("hive/year=10/site=__HIVE_DEFAULT_PARTITION__/000_0", fixture(&parts[2]));
    let table = Table::open(folder.path("hive"), &TableOptions::default()).unwrap();
    assert_eq!(table.names()[4..], ["year", "site"]);
    assert_eq!([&texts(&table, 4)[14..16], &texts(&table, 5)[14..16]], [["9", "10"], ["New York", ""]]);

    for (bytes, cause) in
        [(fixture("bool.parquet"), "it has the columns"), (csv(&[]).into(), "cannot be read")]
    {
        folder.write("dask_parts/part.3.parquet", bytes);
        folder.fails("score model dask_parts", 1, &["part.3.parquet", cause]);
    }
}

#[test]
fn a_tar_archive_is_read() {
    let table = open(fixture("table.csv.tar.gz"));
    assert_eq!((table.names().join(","), texts(&table, 0)[0].as_str()), ("a,b".into(), "0.1257302210933933"));
    let mut whole = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&fixture("table.csv.tar.gz")[..]), &mut whole).unwrap();
    assert_eq!(open(&whole).rows(), table.rows());
    assert_has(&try_open(&whole[..5000]).err().unwrap().to_string(), &["cut off"]);
}

#[test]
fn a_file_that_cannot_be_read_is_refused_by_name() {
    let folder = with(&["password.xlsx"]);
    folder.fails("fit password.xlsx -o model", 1, &["protected by a password"]);
    let cases: [(&[u8], _); 4] = [
        (b"BZh91AY&SY", "bzip2"),
        (b"\xfd7zXZ\0", "xz"),
        (b"\x28\xb5\x2f\xfd", "Zstandard"),
        (b"ARROW1\0\0", "Feather"),
    ];
    for (start, name) in cases {
        folder.write("t", start);
        folder.fails("fit t -o model", 1, &[name]);
    }
}

#[test]
fn brotli_parquet_is_read() {
    let [brotli, text] = ["plots-brotli.parquet", "plots.csv"].map(|name| open(fixture(name)));
    assert_eq!(texts(&brotli, 3), texts(&text, 3));
}

#[test]
fn names_and_levels_match_however_their_letters_are_stored() {
    let (folder, body) = (Folder::new(), rows(|row| ["Élm", "Oak"][row % 2].to_owned()));
    folder.write("t.csv", format!("forêt,größe,b,c\n{body}"));
    folder.write("other.csv", format!("fore\u{302}t,GRÖSSE,b,c\n{}", body.replace('É', "E\u{301}")));
    folder.ok(&format!("fit t.csv -o model {SMALL}"));
    assert_eq!(folder.ok("score model other.csv").stdout, folder.ok("score model t.csv").stdout);
}
