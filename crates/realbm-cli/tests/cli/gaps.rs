//! Tables with gaps and categories: `impute`, `score --explain`, `sample --given` and `fit --by`.

use crate::support::{Folder, SMALL, assert_has, cloud, numbers_in};

fn cells(csv: &str, line: usize) -> Vec<&str> {
    csv.lines().nth(line).unwrap().split(',').collect()
}

fn assert_near(cell: &str, expected: f64, tolerance: f64) {
    assert!((cell.parse::<f64>().unwrap() - expected).abs() < tolerance, "{cell}, not {expected}");
}

#[test]
fn impute_changes_only_the_gaps() {
    let folder = Folder::with_model();
    folder.write("holes.csv", "note,c,b,a\n007,1.50,NA,11\n=x,+2e1,0.25,10.500\nNA,,,\n");
    let filled = folder.ok("impute model holes.csv --sd").stdout;
    assert_eq!(cells(&filled, 0), ["note", "c", "b", "a", "a_sd", "b_sd", "c_sd"]);
    assert_eq!(cells(&filled, 2), ["'=x", "+2e1", "0.25", "10.500", "0.0", "0.0", "0.0"]);
    let (first, empty) = (cells(&filled, 1), cells(&filled, 3));
    assert_eq!([first[0], first[1], first[3], empty[0]], ["007", "1.50", "11", "NA"]);
    assert_near(first[2], 0.5, 0.15);
    assert_near(first[5], 0.15, 0.08);
    assert_near(empty[3], 10.0, 0.4);

    let stacked = folder.ok("impute model holes.csv --draws 40").stdout;
    assert_eq!((cells(&stacked, 0), stacked.lines().count()), (vec!["draw", "note", "c", "b", "a"], 121));
    assert_eq!(cells(&stacked, 119), ["40", "'=x", "+2e1", "0.25", "10.500"]);
    assert_ne!(cells(&stacked, 1)[3], cells(&stacked, 4)[3]);
    folder.fails("impute model holes.csv -o out.npy", 2, &["--output", "\"note\""]);

    folder.write("commas.csv", "a;b;c\n10,5;;1,25\n");
    let points = numbers_in(&folder.ok("impute model commas.csv").stdout);
    assert_eq!((points[0], points[2]), (10.5, 1.25));
}

#[test]
fn score_explains_and_sample_obeys() {
    let folder = Folder::with_model();
    folder.write("new.csv", "a,b,c\n10,0,0\n10,,900\n");
    let scores = folder.ok("score model new.csv --explain").stdout;
    assert_eq!(cells(&scores, 0), ["log_density", "p_value", "explanation"]);
    assert!(cells(&scores, 1)[1].parse::<f64>().unwrap() > 0.1 && cells(&scores, 1)[2].is_empty());
    assert_near(cells(&scores, 2)[1], 0.0, 1e-4);
    assert!(cells(&scores, 2)[2].starts_with("c is 900 (expected "), "{scores}");
    assert_has(&folder.ok("report model new.csv").stdout, &["<mark>900</mark><small>expected "]);

    let drawn = numbers_in(&folder.ok("sample model -n 200 --given a=11,c=-3").stdout);
    assert!(drawn.chunks(3).all(|row| (row[0], row[2]) == (11.0, -3.0)));
    assert!((drawn.chunks(3).map(|row| row[1]).sum::<f64>() / 200.0 - 0.5).abs() < 0.15);
    folder.fails("sample model --given z=1", 2, &["--given", "z=1"]);
    folder.fails("sample model --given a=inf", 2, &["--given", "finite"]);
    folder.fails("sample model --given a=1 --given a=2", 2, &["\"a\" twice"]);
}

#[test]
fn every_command_takes_a_model_by_category() {
    let folder = Folder::new();
    let line = |(row, [a, b, _]): (usize, [f64; 3])| match row % 4 {
        0 => format!("{},tall,{b}\n", a + 20.0),
        _ => format!("{a},{},{b}\n", if row == 1 { "NA" } else { "<short>" }),
    };
    folder.write(
        "kinds.csv",
        "a,kind,b\n".to_owned() + &cloud(200).into_iter().enumerate().map(line).collect::<String>(),
    );
    let run = folder.ok(&format!("fit kinds.csv -o model --by kind {SMALL}"));
    assert_has(&run.stderr, &["\"<short>\" 75.0%, \"tall\" 25.0%"]);

    assert_eq!(cells(&folder.ok("impute model kinds.csv").stdout, 2)[1], "<short>");
    let drawn = folder.ok("sample model -n 5 --given kind=tall").stdout;
    assert_eq!((cells(&drawn, 0), cells(&drawn, 5)[2]), (vec!["a", "b", "kind"], "tall"));
    assert_near(cells(&drawn, 5)[0], 30.0, 6.0);
    for command in ["score", "transform"] {
        assert_eq!(folder.ok(&format!("{command} model kinds.csv")).stdout.lines().count(), 201);
    }
    assert_has(&folder.ok("evaluate model kinds.csv").stdout, &["a full Gaussian"]);
    assert_has(&folder.ok("info model --json").stdout, &["\"by\": \"kind\"", "\"share\": 0.25"]);
    let page = folder.ok("report model kinds.csv").stdout;
    assert!(page.contains("<h1>&lt;short&gt;</h1>") && !page.contains("<short>"));

    folder.write("new.csv", "a,kind,b\n1,huge,2\n");
    folder.fails("score model new.csv", 1, &["line 2", "\"huge\" is none of the categories"]);
    folder.fails("fit kinds.csv -o other --by a", 2, &["--by", "categories"]);
}
