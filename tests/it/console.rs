//! The console on a pseudo-terminal, and what happens when that terminal misbehaves.

use std::fs;

use forceprint::rig::simulator::{Pace, PtyRig, Setup};
use rustix::process::Signal;

use crate::support::{STRANGER, Station, Terminal, person};

/// Someone who pushes over and over, at twenty times real time.
fn pushing(index: usize) -> PtyRig {
    PtyRig::start(Setup {
        take: 77,
        speed: 20.0,
        pace: Pace::Unprompted { bad_share: 0.0 },
        ..Setup::new(person(index))
    })
    .unwrap()
}

fn on(station: &Station, rig: &PtyRig, args: &[&str]) -> Terminal {
    Terminal::start(station.command(args).arg("--port").arg(rig.path()))
}

fn kept(station: &Station) -> u64 {
    station.row("p001")["trials"].as_u64().unwrap_or(0)
}

#[test]
fn the_demo_enrolls_trains_accepts_and_rejects_then_leaves_nothing() {
    let station = Station::new();
    let scratch = station.beside("scratch");
    fs::create_dir(&scratch).unwrap();
    let mut demo = Terminal::start_in(&[("TMPDIR", &scratch)], &mut station.command(&["demo"]));
    demo.shows("█").shows("Trained on 12 people").press("fe\r").shows("The movement").press("\r").shows("kept 4");
    demo.press("b").shows("✗ too weak").shows("ENROLLED").shows("Trained on 13 people");
    demo.press("q").shows("13 of 13").press("v");
    demo.shows("Accepted as p013");
    demo.press("x\r").shows("Rejected as p013");
    demo.press("qq").exits(0).is_restored();
    assert!(fs::read_dir(scratch).unwrap().next().is_none() && !station.home().exists());
}

#[test]
fn commands_on_a_terminal_open_their_screen_and_exit_with_the_outcome() {
    let station = Station::with(0..6);
    let (owner, stranger) = (pushing(0), pushing(STRANGER));
    on(&station, &owner, &["verify", "p001"]).exits(4).shows("no model");
    station.ok(&["train"]);
    on(&station, &owner, &["verify", "p001"]).shows("ACCEPTED").exits(0).is_restored().shows("Accepted as p001");
    on(&station, &stranger, &["verify", "p001"]).shows("REJECTED").press("q").exits(1);
    on(&station, &stranger, &["identify"]).shows("UNKNOWN").press("q").exits(1);

    let mut enroll = on(&station, &stranger, &["enroll", "new", "--trials", "10"]);
    enroll.shows("movement").press("\r").shows("Trained on 7").press("\r").exits(0).is_restored().shows("Enrolled new");

    let nobody = PtyRig::start(Setup::new(person(0))).unwrap();
    on(&station, &nobody, &["verify", "p001"]).shows("PUSH NOW").press("q").exits(3).is_restored();
    let missing = station.beside("no-port");
    Terminal::start(&mut station.command(&["identify", "--port", &missing])).exits(2).shows("there is no port");
}

#[test]
fn a_hang_up_saves_frees_the_port_and_exits() {
    let (station, rig) = (Station::new(), pushing(0));
    on(&station, &rig, &["enroll", "p001", "--trials", "100"])
        .shows("movement")
        .press("\r")
        .shows("kept 4")
        .hang_up()
        .exits(2);
    assert!(kept(&station) >= 4);
    on(&station, &rig, &["enroll", "p001"]).shows("This resumes").press("\r").shows("PUSH NOW");
}

#[test]
fn a_terminal_that_stops_reading_stops_neither_saving_nor_leaving() {
    let (station, rig) = (Station::new(), pushing(0));
    let mut terminal = on(&station, &rig, &["enroll", "p001", "--trials", "100"]);
    terminal.shows("movement").press("\r").shows("Trials").stall();
    let before = kept(&station);
    terminal.until(|_| kept(&station) >= before + 5).signal(Signal::TERM).exits(2);
}

#[test]
fn a_terminal_that_falls_behind_is_sent_little_and_then_the_present() {
    let (station, rig) = (Station::new(), pushing(0));
    let mut terminal = on(&station, &rig, &["enroll", "p001", "--trials", "500"]);
    terminal.shows("movement").press("\r").until(|terminal| terminal.answer().text().contains("kept 4"));
    let (sent, before) = (terminal.bytes.len(), kept(&station));
    terminal.until(|_| kept(&station) >= before + 15);
    // These are lost on the way.
    assert!(!terminal.take_replies().is_empty());
    assert!(terminal.bytes.len() < sent + 6_000, "{}", terminal.bytes.len() - sent);
    let shown = |text: &str| text.split(" of 500").next()?.rsplit(' ').next()?.parse::<u64>().ok();
    assert!(shown(&terminal.text()) < Some(before + 15));
    terminal.until(|terminal| shown(&terminal.answer().text()) >= Some(before + 15));
    terminal.press("\x03").until(|terminal| terminal.answer().text().contains("stopped")).exits(3).is_restored();
}

#[test]
fn every_way_out_restores_the_terminal() {
    let (station, rig) = (Station::new(), pushing(0));
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        on(&station, &rig, &[]).shows("People").signal(signal).exits(0).is_restored();
    }
    for key in ["q", "\x03", "\x04"] {
        on(&station, &rig, &[]).shows("People").press(key).exits(0).is_restored();
    }
}

#[test]
fn a_small_terminal_is_asked_for_more_room_and_loses_nothing() {
    let (station, rig) = (Station::new(), pushing(0));
    let mut terminal = on(&station, &rig, &["enroll", "p001", "--trials", "100"]);
    terminal.shows("movement").press("\r").shows("kept 1");
    for (columns, rows) in [(20, 5), (0, 0)] {
        terminal.resize(columns, rows).shows("too small").resize(80, 24).shows("Trials");
    }
    terminal.shows("kept 6").press(" ").shows("PAUSED").press("u").shows("undone").press("q").exits(3);
}

#[test]
fn a_plain_terminal_gets_ascii_without_colour() {
    let station = Station::new();
    let mut demo = Terminal::start_in(&[("LC_ALL", "C"), ("NO_COLOR", "1")], &mut station.command(&["demo"]));
    demo.shows("Trained").press("fv").shows("A  C  C  E  P  T  E  D").press("qq").exits(0);
    let written = String::from_utf8(demo.bytes.clone()).unwrap();
    assert!(written.is_ascii() && !written.contains("38;5;") && !written.contains("48;5;"));
}

#[test]
fn a_replay_pauses_steps_and_ends_with_its_finding() {
    let station = Station::new();
    let journal = station.json(&["enroll", "p001", "--trials", "10", "--input", &station.log(0, 10, 5)]).journal();
    let replay = || Terminal::start(&mut station.command(&["replay", &journal, "--speed", "0.01"]));
    let mut terminal = replay();
    terminal
        .shows("Playing")
        .press(" ")
        .shows("Paused")
        .press("n")
        .shows("kept 1")
        .shows("Paused")
        .press("n")
        .shows("kept 2");
    assert!(!terminal.shows("Paused").text().contains("kept 3"));
    terminal.press("+++++++++++++++ ").shows("MATCHES").press("q").exits(0).is_restored().shows("No difference");
    replay().shows("Playing").press("q").exits(2).shows("left before its end");
}

#[test]
fn a_long_message_breaks_between_words_on_a_terminal_and_nowhere_in_a_pipe() {
    let station = Station::with(0..1);
    let piped = station.run(&["erase", "p001"]).exits(2).stderr;
    let mut terminal = Terminal::start(&mut station.command(&["erase", "p001"]));
    let shown = String::from_utf8(terminal.exits(2).bytes.clone()).unwrap();
    assert!(piped.lines().count() == 1 && piped.len() > 160, "{piped}");
    assert!(shown.lines().all(|line| line.len() <= 80), "{shown}");
    assert!(shown.split_whitespace().eq(piped.split_whitespace()), "{shown}");
}

#[test]
fn without_a_terminal_it_says_so() {
    for args in [&[][..], &["demo"]] {
        Station::new().run(args).exits(2).says("needs a terminal");
    }
}

#[test]
fn it_shows_the_report_and_will_not_train_on_settings_that_it_has_not_read() {
    let (station, rig) = (Station::trained(), pushing(0));
    let mut console = on(&station, &rig, &[]);
    console.shows("Ready").press("r").shows("Equal error rate").shows("DET curve").press("q").shows("Ready");
    station.configure("[capture]\nmains_hz = 60\n");
    console.press("t").shows("restart the console").press("q").exits(0);
}
