use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::domain::{Channels, TRIAL_RATE_HZ};
use crate::rig::simulator::{Flaw, Person, SimulatedRig, line};
use crate::signal::{cut_recording, gate};

fn settings() -> Settings {
    Settings {
        line: LineFormat::default(),
        mains: Mains::Hz50,
        gain: PerChannel::from_fn(|_| 1.0),
        rest_seconds: 1.5,
        push_timeout_seconds: 8.0,
        min_correlation: 0.95,
    }
}

fn enroll(needed: usize, practice: usize) -> Plan {
    let plan = EnrollPlan { needed, practice, settled: vec![], provisional: vec![], stored: vec![] };
    Plan { aim: Aim::Enroll(plan), weakest: PerChannel::default() }
}

/// A simulated person at the engine, in virtual time.
struct Bench {
    engine: Engine,
    rig: SimulatedRig,
    /// What the rig's electronics do to each reading.
    distort: fn(Sample) -> Sample,
    settled: Vec<Settled>,
}

impl Bench {
    fn new(person: usize, plan: Plan, attendance: Attendance) -> Self {
        let mut engine = Engine::new(settings(), Origin::Port);
        engine.begin(plan, attendance);
        Self { engine, rig: SimulatedRig::new(Person::new(7, person), 1), distort: |s| s, settled: Vec::new() }
    }

    fn enrolling(person: usize) -> Self {
        Self::new(person, enroll(30, 0), Attendance::Script)
    }

    fn input(&mut self, input: &Input) {
        let mut out = Vec::new();
        self.engine.step(input, &mut out);
        for output in out {
            match output {
                Output::Cue => self.input(&Input::CueShown),
                Output::Settled(settled) => self.settled.push(*settled),
                _ => {}
            }
        }
    }

    fn run_until(&mut self, seconds: f64, done: impl Fn(&Self) -> bool) -> bool {
        for _ in 0..(seconds * TRIAL_RATE_HZ) as usize {
            if done(self) {
                return true;
            }
            if let Some(sample) = self.rig.step() {
                self.input(&Input::Bytes(0, line(&(self.distort)(sample)).into_bytes()));
            }
        }
        false
    }

    fn await_cue(&mut self) -> bool {
        self.run_until(10.0, |bench| bench.engine.capture().is_some_and(Capture::is_cued))
    }

    fn outcome(&mut self) -> Option<Status> {
        let before = self.settled.len();
        self.run_until(12.0, |bench| bench.settled.len() > before);
        match &self.settled.get(before)?.event {
            Some(Event::Trial(report)) => Some(report.status),
            _ => None,
        }
    }

    fn push(&mut self, flaw: Option<Flaw>) -> Option<Status> {
        if flaw == Some(Flaw::Early) {
            self.run_until(0.45, |_| false);
        } else {
            self.await_cue();
            self.run_until(0.3, |_| false);
        }
        self.rig.push(flaw);
        self.outcome()
    }

    fn kept(&self) -> usize {
        self.engine.task().map_or(0, |task| task.kept().len())
    }
}

fn rejected(reason: Retry) -> Option<Status> {
    Some(Status::Rejected { reason })
}

#[test]
fn each_bad_push_is_named() {
    for person in 0..8 {
        let mut bench = Bench::enrolling(person);
        for (flaw, reason) in [
            (Flaw::Weak, Retry::TooWeak),
            (Flaw::Double, Retry::DoublePush),
            (Flaw::Slow, Retry::LowCorrelation),
            (Flaw::Clipped, Retry::Clipped),
            (Flaw::NotAtStart, Retry::NotAtStart),
            (Flaw::LostSamples, Retry::LostSamples),
            (Flaw::DeadChannel, Retry::DeadChannel),
        ] {
            (0..3).for_each(|_| _ = bench.push(None));
            assert_eq!(bench.push(Some(flaw)), rejected(reason), "person {person}, {flaw}");
        }
    }
}

#[test]
fn letting_go_of_a_piston_held_from_the_start_is_no_push() {
    let mut bench = Bench::enrolling(0);
    bench.distort = |s| {
        let held = if s.time < 0.8 { 30.0 + 0.3 * (60.0 * s.time).sin() } else { 0.0 };
        Sample { force: s.force + held, displacement: s.displacement + held / 3.0, ..s }
    };
    assert!(bench.await_cue() && bench.rig.time() < 0.8);
    assert_eq!(bench.outcome(), rejected(Retry::NotAtStart));
    assert_eq!(bench.push(None), Some(Status::Kept));
}

#[test]
fn a_long_steady_hold_is_still_a_push() {
    fn held(s: Sample) -> Sample {
        let held = 30.0 * ((s.time - 2.0) / 0.15).min((4.2 - s.time) / 0.15).clamp(0.0, 1.0);
        Sample { force: s.force + held, displacement: s.displacement + held / 3.0, ..s }
    }
    let coarse = |s| Sample { force: (7.0 * held(s).force).round(), ..held(s) };
    for distort in [held as fn(Sample) -> Sample, coarse] {
        let mut bench = Bench { distort, ..Bench::enrolling(0) };
        assert_eq!(bench.outcome(), Some(Status::Kept));
    }
}

#[test]
fn a_push_before_the_cue_is_early() {
    let mut bench = Bench::enrolling(0);
    bench.engine.settings.rest_seconds = 3.0;
    bench.push(None);
    assert_eq!(bench.push(Some(Flaw::Early)), rejected(Retry::EarlyStart));
}

#[test]
fn unanswered_cues_end_a_script_and_pause_a_console() {
    for (attendance, effect) in
        [(Attendance::Script, Effect::GiveUp(Retry::NoPush)), (Attendance::Technician, Effect::Pause)]
    {
        let mut bench = Bench::new(0, enroll(30, 0), attendance);
        (0..3).for_each(|_| assert_eq!(bench.outcome(), rejected(Retry::NoPush)));
        assert_eq!(bench.settled[2].effect, effect);
    }
}

#[test]
fn units_offsets_signs_and_converters_do_not_matter() {
    let distortions: [fn(Sample) -> Sample; 5] = [
        |s| Sample { force: 8e6 + 4e3 * s.force, displacement: -5e5 + 900.0 * s.displacement, ..s },
        |s| Sample { force: -s.force, displacement: -s.displacement, ..s },
        |s| Sample {
            force: (100.0 + 5.0 * s.force).round(),
            displacement: (50.0 + 10.0 * s.displacement).round(),
            ..s
        },
        |s| Sample { force: s.force + (314.159 * s.time).sin(), ..s },
        |s| Sample { force: s.force + 0.05 * s.time, displacement: s.displacement - 0.01 * s.time, ..s },
    ];
    for (index, distort) in distortions.into_iter().enumerate() {
        let mut bench = Bench { distort, ..Bench::enrolling(1) };
        (0..8).for_each(|push| assert_eq!(bench.push(None), Some(Status::Kept), "distortion {index}, push {push}"));
    }
}

#[test]
fn a_clean_sensor_that_wanders_is_at_rest() {
    let wander = |time: f64| 0.08 * (1.9 * time).sin() + 0.03 * (4.3 * time + 1.0).sin();
    for (attendance, first_push) in [(Attendance::Script, 2.0), (Attendance::Log, 0.4)] {
        let mut bench = Bench::new(0, enroll(3, 0), attendance);
        for i in 0..(12.0 * TRIAL_RATE_HZ) as u32 {
            let time = f64::from(i) / TRIAL_RATE_HZ;
            let push = (std::f64::consts::PI * (((time - first_push) % 3.5) / 0.6).clamp(0.0, 1.0)).sin().powi(2);
            let (force, displacement) = (wander(time) + 20.0 * push, 0.4 * wander(time) + 8.0 * push);
            bench.input(&Input::Bytes(0, format!("{time:.6},{force:.6},{displacement:.6}\n").into_bytes()));
        }
        assert!(matches!(bench.settled[..], [_, _, Settled { effect: Effect::Complete(_), .. }]), "{attendance:?}");
    }
}

#[test]
fn a_spike_is_not_a_push() {
    let distort = |s: Sample| Sample { force: if (s.time - 2.0).abs() < 0.002 { 500.0 } else { s.force }, ..s };
    assert_eq!(Bench { distort, ..Bench::enrolling(0) }.outcome(), rejected(Retry::NoPush));
}

#[test]
fn practice_does_not_count_and_undo_and_pause_are_obeyed() {
    let mut bench = Bench::new(2, enroll(4, 1), Attendance::Technician);
    assert_eq!([bench.push(None), bench.push(None)], [Some(Status::Practice), Some(Status::Kept)]);
    bench.input(&Input::Command(Command::Undo));
    assert_eq!((bench.kept(), &bench.settled[2].effect), (0, &Effect::Keep(vec![])));
    bench.input(&Input::Command(Command::Pause));
    assert_eq!(bench.push(None), None);
    bench.input(&Input::Command(Command::Resume));
    (0..4).for_each(|_| assert_eq!(bench.push(None), Some(Status::Kept)));
    assert!(matches!(&bench.settled[6].effect, Effect::Complete(trials) if trials.len() == 4));
}

#[test]
fn an_odd_first_trial_gives_way() {
    for flaw in [Flaw::Slow, Flaw::Weak] {
        let mut bench = Bench::enrolling(3);
        assert_eq!([Some(flaw), None, None, None].map(|flaw| bench.push(flaw)), [Some(Status::Kept); 4]);
        assert_eq!(bench.kept(), 3);
    }
}

#[test]
fn an_unplugged_rig_voids_only_the_push_in_flight() {
    let mut bench = Bench::enrolling(0);
    bench.push(None);
    bench.await_cue();
    bench.rig.push(None);
    bench.run_until(0.3, |_| false);
    bench.input(&Input::Unplugged);
    assert!(matches!(&bench.settled[1].event, Some(Event::Trial(r)) if Some(r.status) == rejected(Retry::LostSamples)));
    assert_eq!((bench.push(None), bench.kept()), (Some(Status::Kept), 2));
}

#[test]
fn idle_hours_stay_off_the_tape() {
    let mut bench =
        Bench::new(0, Plan { aim: Aim::Probe { pushes: 1 }, weakest: PerChannel::default() }, Attendance::Nobody);
    bench.run_until(600.0, |_| false);
    assert_eq!(bench.push(None), Some(Status::Kept));
    assert_eq!(bench.settled.len(), 1);
    assert!(serde_json::to_vec(&bench.settled[0].tape).unwrap().len() < 50_000);
}

#[test]
fn a_live_push_and_its_recording_give_the_same_trial() {
    let mut bench = Bench::enrolling(4);
    let mut twin = SimulatedRig::new(Person::new(7, 4), 1);
    bench.run_until(1.0, |_| false);
    let mut samples = twin.run(1.0);
    bench.rig.push(None);
    twin.push(None);
    samples.extend(twin.run(2.0));
    bench.outcome();
    let live = &bench.settled[0].push.as_ref().unwrap().trial;
    let filed = cut_recording(&samples, Channels::Both, Mains::Hz50).unwrap().trial;
    let gaps = live.curve(Channel::Force).iter().zip(filed.curve(Channel::Force)).map(|(a, b)| (a - b).abs());
    assert!(gaps.fold(0.0, f32::max) < 0.002 * live.span(Channel::Force));
}

#[derive(Clone, Debug)]
enum Act {
    Push(Option<Flaw>),
    Wait(f64),
    Send(Input),
}

fn act() -> impl Strategy<Value = Act> {
    let commands = [Command::Pause, Command::Resume, Command::Resume, Command::Undo, Command::SkipPractice];
    prop_oneof![
        6 => Just(Act::Push(None)),
        2 => prop::sample::select(Flaw::ALL.to_vec()).prop_map(|flaw| Act::Push(Some(flaw))),
        2 => (0.0..5.0).prop_map(Act::Wait),
        2 => prop::sample::select(commands.to_vec()).prop_map(|command| Act::Send(Input::Command(command))),
        1 => prop::collection::vec(any::<u8>(), 0..80).prop_map(|noise| Act::Send(Input::Bytes(0, noise))),
        1 => Just(Act::Send(Input::Unplugged)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

    #[test]
    fn any_session_replays_exactly_from_its_tapes(person in 0..20usize, acts in prop::collection::vec(act(), 1..25)) {
        let mut bench = Bench::new(person, enroll(8, 1), Attendance::Technician);
        for act in acts {
            match act {
                Act::Push(flaw) => _ = bench.push(flaw),
                Act::Wait(seconds) => _ = bench.run_until(seconds, |_| false),
                Act::Send(input) => bench.input(&input),
            }
        }

        let mut replay = Engine::new(settings(), Origin::Port);
        replay.begin(enroll(8, 1), Attendance::Technician);
        for recorded in &bench.settled {
            let tape: Tape = serde_json::from_slice(&serde_json::to_vec(&recorded.tape).unwrap()).unwrap();
            prop_assert!(replay.seek(&tape.start).is_some());
            let mut out = Vec::new();
            tape.inputs.iter().for_each(|input| replay.step(input, &mut out));
            let settled = out.iter().filter_map(|o| if let Output::Settled(s) = o { Some((&s.event, &s.effect)) } else { None });
            prop_assert_eq!(settled.collect::<Vec<_>>(), [(&recorded.event, &recorded.effect)]);
            if let Effect::Complete(trials) = &recorded.effect {
                prop_assert!(gate::consistency(trials.iter().map(|trial| trial.curve(Channel::Force))) >= Some(0.95));
            }
        }
    }
}
