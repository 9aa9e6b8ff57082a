//! Tables with categories and dates: the one-step commands, `compare` and `predict`.

use crate::support::{Folder, assert_has};

const BRIEF: &str = "--kind grbm --updates 200";

/// With `customers.csv`.
fn with_example() -> Folder {
    let folder = Folder::new();
    folder.write("customers.csv", folder.ok("example").stdout);
    folder
}

fn column(csv: &str, name: &str) -> Vec<String> {
    let at = csv.lines().next().unwrap().split(',').position(|own| own == name).unwrap();
    csv.lines().skip(1).map(|line| line.split(',').nth(at).unwrap().to_owned()).collect()
}

/// A table with this header, and so many rows that `row` writes.
fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).fold(format!("{header}\n"), |text, at| text + &row(at) + "\n")
}

/// Spread evenly from 0 to 1, and unrelated between squares.
fn even(row: usize, square: f64) -> f64 {
    ((row + 1) as f64 * square.sqrt()).fract()
}

#[test]
fn a_copy_is_spelled_as_its_source_and_compare_reads_it() {
    let folder = with_example();
    let run =
        folder.ok(&format!("synthesize customers.csv {BRIEF} -o copy.csv --save model --report page.html"));
    assert_has(&run.stderr, &["made up, as identifiers: \"customer_id\"", "--seed"]);
    let (real, copy) = (folder.text("customers.csv"), folder.text("copy.csv"));
    assert_eq!((copy.lines().next(), copy.lines().count()), (real.lines().next(), real.lines().count()));
    assert!(
        column(&copy, "monthly").iter().all(|cell| cell.is_empty() || cell.find('.') == Some(cell.len() - 3))
    );
    assert!(column(&copy, "joined").iter().all(|cell| cell.len() == 10 && cell.starts_with("202")));
    assert!(column(&copy, "age").contains(&String::new()));
    let model = String::from_utf8_lossy(&folder.read("model")).into_owned();
    assert!(column(&real, "customer_id").iter().all(|id| !copy.contains(id) && !model.contains(id)));
    assert_has(&folder.text("page.html"), &["privacy guarantee", "<svg"]);

    let found: serde_json::Value =
        serde_json::from_str(&folder.ok("compare customers.csv copy.csv --json").stdout).unwrap();
    assert!(
        found["shape"].as_f64().unwrap() < 1.0 && found["copies"] == 0.0 && found["nearer"].is_null(),
        "{found}"
    );
    folder.write("narrow.csv", "age\n30\n");
    folder.fails("compare customers.csv narrow.csv", 1, &["narrow.csv", "\"region\""]);
}

#[test]
fn the_default_seed_is_mentioned_only_when_it_is_used() {
    let folder = Folder::with_model();
    assert_has(&folder.ok("sample model").stderr, &["repeats", "--seed"]);
    assert!(!folder.ok("sample model --seed 0").stderr.contains("--seed"));
}

#[test]
fn impute_in_one_step_fills_the_gaps_and_leaves_the_rest_as_written() {
    let folder = with_example();
    let (real, filled) =
        (folder.text("customers.csv"), folder.ok(&format!("impute customers.csv {BRIEF}")).stdout);
    assert!(real.contains(",,") && !filled.contains(",,") && filled.lines().count() == real.lines().count());
    let cells = |text: &str| Vec::from_iter(text.split([',', '\n']).map(str::to_owned));
    assert!(
        cells(&real).into_iter().zip(cells(&filled)).all(|(real, filled)| real.is_empty() || real == filled)
    );
}

#[test]
fn predict_gives_the_chances_that_score_does_with_or_without_the_target() {
    let folder = with_example();
    folder.ok(&format!("fit customers.csv -o model --target left {BRIEF}"));
    let real =
        folder.text("customers.csv").lines().take(40).fold(String::new(), |text, line| text + line + "\n");
    folder.write("some.csv", &real);
    folder.write("new.csv", real.replace(",yes\n", "\n").replace(",no\n", "\n").replace(",left\n", "\n"));
    let found = folder.ok("predict model new.csv --keep customer_id").stdout;
    assert!(found.starts_with("customer_id,prediction,p_no,p_yes\n"), "{found}");
    assert_eq!(found, folder.ok("predict model some.csv --keep customer_id").stdout);
    let scores = column(&folder.ok("score model some.csv --target left").stdout, "log_density");
    for (row, level) in column(&real, "left").iter().enumerate() {
        let [chance, score] = [&column(&found, &format!("p_{level}"))[row], &scores[row]]
            .map(|cell| cell.parse::<f64>().unwrap());
        assert!((chance - score.exp()).abs() < 0.1, "{chance} and {score}");
    }
    let numbers = folder.ok("predict model some.csv --target monthly --quantiles 0.1,0.9").stdout;
    assert!(numbers.starts_with("prediction,sd,q_0.1,q_0.9\n"), "{numbers}");
    folder.fails("predict model some.csv --target colour", 2, &["--target", "\"colour\""]);
    folder.fails("predict model some.csv --quantiles 0.5", 2, &["--quantiles", "category"]);

    let given = folder.ok("sample model --given age=30..40,region=north|south,joined=2024-01-01..").stdout;
    assert!(column(&given, "age").iter().all(|age| (30..=40).contains(&age.parse().unwrap())));
    assert!(column(&given, "region").iter().all(|region| region == "north" || region == "south"));
    assert!(column(&given, "joined").iter().all(|date| date.as_str() >= "2024"));
}

#[test]
fn text_alone_is_read_however_it_is_saved_and_a_formula_stays_text() {
    let folder = Folder::new();
    let row = |at| {
        format!("{},{}", ["red", "=1+1", "blue"][at % 3], ["round", "flat"][usize::from(even(at, 2.0) < 0.3)])
    };
    let clean = table("colour,form", 300, row);
    let copy_of = |text: String| {
        folder.write("words.csv", text);
        folder.ok(&format!("synthesize words.csv {BRIEF}")).stdout
    };
    let copy = copy_of(clean.clone());
    assert!(
        copy.starts_with("colour,form\n") && copy.contains("\n'=1+1,") && !copy.contains("\n="),
        "{copy:.200}"
    );
    for other in [
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        format!("Our shapes\n\n{clean}\n\n"),
        clean.replacen("\nred", "\nRed", 1),
    ] {
        assert_eq!(copy_of(other), copy);
    }
}

#[test]
fn dates_are_read_in_any_spelling_and_written_back_in_it() {
    let folder = Folder::new();
    let dated = |days: usize, spell: fn(usize, usize) -> String| {
        let row = |at| {
            format!("{},{:.3}", spell(1 + (even(at, 2.0) * days as f64) as usize, 1 + at % 12), even(at, 3.0))
        };
        folder.write("dates.csv", table("day,x", 200, row));
    };
    let copy =
        |flags: &str| column(&folder.ok(&format!("synthesize dates.csv {BRIEF}{flags}")).stdout, "day");
    dated(28, |day, month| format!("2024-{month:02}-{day:02}"));
    let turned = Vec::from_iter(copy("").iter().map(|iso| format!("{}/{}/2024", &iso[8..], &iso[5..7])));
    dated(28, |day, month| format!("{day:02}/{month:02}/2024"));
    assert_eq!(copy(""), turned);
    dated(12, |day, month| format!("{day:02}/{month:02}/2024"));
    folder.fails("fit dates.csv -o model", 1, &["\"day\"", "--dates"]);
    assert!(copy(" --dates day-first").iter().all(|date| date.len() == 10));
}

#[test]
fn codes_with_letters_are_no_numbers_but_a_typo_is_still_named() {
    let folder = Folder::new();
    let ticket =
        |at: usize| format!("{}{}", if at.is_multiple_of(4) { "PC " } else { "" }, 17_000 + at * 7919 % 9000);
    folder.write(
        "trip.csv",
        table("ticket,fare", 300, |at| format!("{},{:.2}", ticket(at), 50.0 * even(at, 2.0))),
    );
    assert_has(
        &folder.ok(&format!("fit trip.csv -o model {BRIEF}")).stderr,
        &["left out as free text: \"ticket\""],
    );
    folder.write(
        "typo.csv",
        table("count,fare", 300, |at| format!("{}{},{at}.5", at * 7 % 90, if at == 9 { "o" } else { "" })),
    );
    folder.fails("fit typo.csv -o other", 1, &["line 11", "\"count\""]);
}

#[test]
fn categories_none_fits_the_numbers_alone_and_too_many_levels_are_refused() {
    let folder = with_example();
    folder.ok(&format!("fit customers.csv -o model --categories none {BRIEF}"));
    assert!(folder.ok("sample model").stdout.starts_with("age,monthly,phone_loan,calls\n"));
    folder.write("many.csv", table("town,x", 6006, |at| format!("t{},{}", at % 1001, even(at, 2.0))));
    folder.fails("fit many.csv -o other", 1, &["\"town\"", "1000 levels", "--ignore"]);
}

#[test]
fn a_copy_keeps_leading_zeros_and_packed_dates() {
    let folder = Folder::new();
    let row = |at: usize| {
        format!(
            "{:05},2023{:02}{:02}",
            399 + 700 * (at % 4),
            1 + at % 12,
            1 + (28.0 * even(at, 2.0)) as usize
        )
    };
    folder.write("codes.csv", table("zip,seen", 200, row));
    let copy = folder.ok(&format!("synthesize codes.csv {BRIEF}")).stdout;
    assert!(
        column(&copy, "zip").iter().all(|zip| ["00399", "01099", "01799", "02499"].contains(&zip.as_str()))
    );
    assert!(
        column(&copy, "seen").iter().all(|date| ("01"..="31").contains(&&date[6..]) && &date[4..6] <= "12")
    );
}

#[test]
fn outliers_are_named_beside_their_rows_and_marked_on_a_page() {
    let folder = Folder::new();
    let row = |at: usize| {
        let (kind, size) = (["a", "<b>"][at % 2], 5.0 + 4.0 * even(at, 2.0));
        format!("r{at},{kind},{size:.2},{:.2}", if at == 40 { 0.0 } else { 2.0 * size + even(at, 3.0) })
    };
    folder.write("parts.csv", table("part_id,kind,size,weight", 300, row));
    let found = folder.ok(&format!("outliers parts.csv {BRIEF} --report odd.html --save model")).stdout;
    assert!(found.starts_with("part_id,kind,size,weight,p_value,outlier,explanation\nr0,a,"));
    let (flags, causes) = (column(&found, "outlier"), column(&found, "explanation"));
    assert!(
        flags.len() == 300 && flags[40] == "true" && flags.iter().filter(|flag| *flag == "true").count() < 10
    );
    assert_has(&causes[40], &["weight is 0 (expected 1"]);
    assert_has(&folder.text("odd.html"), &["<mark>0</mark><small>expected 1", "line 42"]);
    assert!(!folder.text("odd.html").contains("<b>"));
    assert_has(&folder.ok("report model parts.csv").stdout, &["<mark>0</mark>"]);

    folder.write("again.csv", found);
    folder.fails("outliers again.csv", 1, &["\"p_value\" already"]);
    folder.fails("outliers parts.csv --alpha 2", 2, &["--alpha", "between 0 and 1"]);
    folder.fails("fit parts.csv --as patches -o other", 2, &["--as", "cannot be patches"]);
}

#[test]
fn tables_that_are_drawn_in_one_step_are_whole_and_differ() {
    let folder = with_example();
    let stacked = folder.ok(&format!("impute customers.csv --draws 2 {BRIEF}")).stdout;
    let lines = Vec::from_iter(stacked.lines().skip(1).map(|line| line.split_once(',').unwrap().1));
    let source = folder.text("customers.csv");
    assert_eq!(lines.len(), 2000);
    assert!(lines[..1000] != lines[1000..] && !stacked.contains(",,"));
    let agree = |(own, given): (&str, &str)| given.is_empty() || own == given;
    assert!(
        lines
            .iter()
            .zip(source.lines().skip(1).cycle())
            .all(|(own, given)| own.split(',').zip(given.split(',')).all(agree))
    );
}
