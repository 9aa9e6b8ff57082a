//! Delimited text.

use rand::{RngExt, SeedableRng};
use realbm::data::{ColumnChoice, Header, Rows, Table, TableOptions};

use super::{Effort, Random, any, explore, holding, mutate_bytes, values_of};

/// A table of random numbers and missing values, saved in a random way, its values, and the options that it needs.
fn saved_somehow(random: &mut Random) -> (Vec<u8>, Vec<f64>, TableOptions) {
    let (width, height) = (random.random_range(2..6), random.random_range(6..14));
    let (delimiter, end) = (any(&[",", ";", "\t", "|"], random), any(&["\n", "\r\n", "\r"], random));
    let (mark, missing) =
        (if delimiter == "," { "." } else { any(&[".", ","], random) }, any(&["", "NA", "?"], random));
    let (before, after) = any(&[("", ""), ("", ""), ("\"", "\""), (" ", " "), (" \"", "\"")], random);
    let line = |cells: Vec<String>| {
        cells.iter().map(|cell| format!("{before}{cell}{after}")).collect::<Vec<_>>().join(delimiter) + end
    };
    let mut text = any(&["", "", "Survey of plots", "# exported today"], random).to_owned();
    text += if text.is_empty() { "" } else { end };
    text += &line((0..width).map(|column| format!("größe {column}")).collect());
    let mut values = Vec::new();
    for row in 0..height {
        let mut cell = |column: usize| {
            let value = f64::from(random.random_range(-9999..9999) * 2 + 1) / 16.0;
            let is_missing = row % 4 == 1 && column == row % width;
            values.push(if is_missing { f64::NAN } else { value });
            if is_missing { missing.to_owned() } else { value.to_string().replace('.', mark) }
        };
        text += &line((0..width).map(&mut cell).collect());
        text += if random.random_ratio(1, 12) { end } else { "" };
    }
    let marked = format!("\u{feff}{text}");
    let mut options = TableOptions::default();
    let bytes = match random.random_range(0..6) {
        0 => marked.into_bytes(),
        1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => {
            options.encoding = Some("utf-16be".to_owned());
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        }
        3 => text.chars().map(|letter| letter as u8).collect(),
        _ => text.into_bytes(),
    };
    (bytes, values, options)
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let (scratch, mut random) = (tempfile::tempfile().unwrap(), Random::seed_from_u64(0));
    for _ in 0..1000 {
        let (bytes, values, options) = saved_somehow(&mut random);
        let read = Table::from_file(holding(&scratch, &bytes), "x", &options)
            .and_then(|table| table.read(&table.choose(&ColumnChoice::default())?, &[]))
            .map(|rows| (realbm::Message::from(rows.layout().column(1)).to_string(), values_of(&rows)))
            .map_err(|error| error.to_string());
        let expected = Ok::<_, String>(("column \"größe 1\"", values));
        assert_eq!(format!("{read:?}"), format!("{expected:?}"), "{}", bytes.escape_ascii());
    }
}

fn check_mutants(effort: Effort) {
    const WORDS: &str = ",~;~\t~|~ ~\"~\"\"~\n~\n\n~\r~\r\n~\0~#~# ~sep=~```~.~-~e~1e999~inf~NA~%~(~)~$~0~1,234~1.234~\
                         Total~Note:~mm~2024-01-31~id~\u{feff}~é~−~９~∞~\u{1a}";
    const TABLES: [&str; 6] = [
        "x\n1,5\n2,5\n",
        "# a b\n1 2\n3 4.5\n",
        "\"a\",\"b\"\n\"r1\",1,2.5\n\"r2\",3,4\n",
        "sep=;\nid;size;day\n;mm;\n1;1.234,5;2024-01-31\n2;(7,00);2024-02-01\nTotal;9;\n",
        "2001,2002,2003\n5,1,3\n4,6,2\n",
        "share,kind\n12%,a\n7%,\"b\nc\"\n",
    ];

    let (scratch, mut random) = (tempfile::tempfile().unwrap(), Random::seed_from_u64(1));
    let corpus = (0..12).map(|_| saved_somehow(&mut random).0).chain(TABLES.map(Vec::from)).collect();
    let words: Vec<&[u8]> = WORDS.split('~').map(str::as_bytes).collect();
    let check = |bytes: &[u8]| {
        // The length picks the options, so that a failing input says everything.
        let mut options = TableOptions::default();
        match bytes.len() % 12 {
            0 => options.header = Some(Header::Absent),
            1 => options.header = Some(Header::Line(2)),
            2 => options.delimiter = Some(b' '),
            3 => options.skip = vec![1, 3],
            _ => {}
        }
        let (table, choice) =
            (Table::from_file(holding(&scratch, bytes), "x", &options)?, ColumnChoice::default());
        let selection =
            if bytes.len() % 12 == 4 { table.choose_by(&choice, "2") } else { table.choose(&choice) }?;
        let rows = table.read(&selection, &[0])?;
        assert_eq!((rows.len(), rows.texts(0).len()), (table.rows(), 1));
        assert!(!values_of(&rows).iter().any(|value| value.is_infinite()));
        assert_eq!(
            table.choose_for(&rows.layout(), rows.width(), &choice).unwrap().columns,
            selection.columns
        );
        let said = [table.notices(), table.warnings(), &selection.notices, &selection.warnings];
        Ok(realbm::Message::join(said.concat(), "").to_string())
    };
    explore(corpus, effort, |bytes, random| mutate_bytes(bytes, &words, random), check);
}

#[test]
fn damaged_text_is_read_or_refused() {
    check_mutants(Effort::Cases(5000));
}

#[test]
#[ignore = "takes ten minutes"]
fn fuzz() {
    check_mutants(Effort::TenMinutes);
}
