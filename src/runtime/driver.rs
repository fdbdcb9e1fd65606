//! Feeds the engine, hands what it settles to the job at hand, and watches the link.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::deciding::{Claim, Deciding};
use super::enrolling::Enrolling;
use super::link::News;
use super::logbook::Logbook;
use super::{Ending, Face, Lab};
use crate::domain::Name;
use crate::engine::{Attendance, Engine, Event, Input, LinkState, Output, Plan, Settled};
use crate::store::{Goal, Hand};
use crate::wire::{LineStats, Origin};

/// An open port that sends nothing for this long is down.
const SILENCE: Duration = Duration::from_secs(3);
/// A board that reboots when its port opens needs some two seconds before its first line.
const FIRST_SAMPLE: Duration = Duration::from_secs(7);

#[derive(Clone, Debug)]
pub enum Job {
    Enroll(EnrollRequest),
    Verify { name: Name, pushes: usize },
    Identify { pushes: usize },
    Station,
}

impl Job {
    /// Why it would end as soon as it started, if it would.
    pub fn check(&self, lab: &Lab) -> Result<()> {
        self.duty(lab, Attendance::Technician).map(drop)
    }

    fn duty(&self, lab: &Lab, attendance: Attendance) -> Result<Box<dyn Duty>> {
        Ok(match self {
            Self::Enroll(request) => Box::new(Enrolling::new(lab, request, attendance)?),
            Self::Verify { name, pushes } => Box::new(Deciding::new(lab, Claim::Name(name.clone()), *pushes)?),
            Self::Identify { pushes } => Box::new(Deciding::new(lab, Claim::Anyone, *pushes)?),
            Self::Station => Box::new(Deciding::new(lab, Claim::Everyone, 1)?),
        })
    }
}

/// An unfinished enrollment resumes with its own goal, count and hand, unless these say otherwise.
#[derive(Clone, Debug)]
pub struct EnrollRequest {
    pub name: Name,
    pub goal: Goal,
    pub trials: Option<usize>,
    pub hand: Option<Hand>,
}

/// A job's dealings with the store.
pub(super) trait Duty: Send {
    fn plan(&self) -> Plan;

    /// Called once the rig is known, before the first input.
    fn attach(&mut self, logbook: &mut Logbook, face: &mut dyn Face) -> Result<()>;

    /// Told after each input whether a push that answers a cue is under way.
    fn watch(&mut self, _logbook: &mut Logbook, _pushing: bool) -> Result<()> {
        Ok(())
    }

    fn cue(&mut self, face: &mut dyn Face) {
        face.event(&Event::Cue);
    }

    /// Of a log's attempt that does not end the job, it may leave the storing and showing to [`Self::catch_up`].
    fn settle(&mut self, logbook: &mut Logbook, settled: Settled, face: &mut dyn Face) -> Result<Option<Ending>>;

    fn catch_up(&mut self, _logbook: &mut Logbook, _face: &mut dyn Face) -> Result<()> {
        Ok(())
    }

    /// A log has ended before the job did.
    fn run_out(&mut self, logbook: &mut Logbook) -> Result<Ending>;
}

struct Active {
    job: Job,
    duty: Box<dyn Duty>,
    /// `None` until the port is open.
    logbook: Option<Logbook>,
}

struct Health {
    /// The rig's identity, while the port is open.
    open: Option<Option<String>>,
    shown: Option<LinkState>,
    cause: String,
    last_bytes: Instant,
    last_sample: Option<Instant>,
}

pub(super) struct Driver {
    lab: Lab,
    attendance: Attendance,
    engine: Engine,
    face: Box<dyn Face>,
    active: Option<Active>,
    health: Health,
    created: Instant,
}

impl Driver {
    pub(super) fn new(lab: Lab, attendance: Attendance, face: Box<dyn Face>) -> Result<Self> {
        let gain = lab.rig_scale(lab.store.read()?.calibration()?.as_ref()).gain;
        let origin = if attendance == Attendance::Log { Origin::Log } else { Origin::Port };
        let (engine, created) = (Engine::new(lab.engine_settings(gain), origin), Instant::now());
        let cause = "it sends no samples; check its power and its sketch".into();
        let open = (attendance == Attendance::Log).then_some(None);
        let health = Health { open, shown: None, cause, last_bytes: created, last_sample: None };
        Ok(Self { lab, attendance, engine, face, active: None, health, created })
    }

    pub(super) fn start(&mut self, job: Job) {
        self.stop();
        self.guarded(|driver| driver.take_up(job));
    }

    pub(super) fn is_active(&self) -> bool {
        self.active.is_some()
    }

    pub(super) fn stop(&mut self) {
        if self.is_active() {
            self.end(Ending::Stopped);
        }
    }

    pub(super) fn input(&mut self, input: &Input) {
        self.guarded(|driver| driver.step(input));
    }

    pub(super) fn link(&mut self, news: News) {
        self.guarded(|driver| match news {
            News::Opened(rig) => {
                driver.face.connected(rig.as_deref());
                (driver.health.open, driver.health.last_bytes) = (Some(rig), Instant::now());
                // Whoever had the rig meanwhile may have calibrated it.
                match driver.active.as_ref().map(|active| &active.job) {
                    Some(Job::Station) => driver.take_up(Job::Station)?,
                    _ => driver.attach()?,
                }
                driver.show_link(LinkState::Up)
            }
            News::Bytes(at, bytes) => {
                driver.health.last_bytes = Instant::now();
                driver.step(&Input::Bytes(at, bytes))
            }
            News::Closed(cause) => {
                let was_open = driver.health.open.take().is_some();
                if driver.attendance == Attendance::Script && driver.health.shown.is_none() {
                    return Err(anyhow!(cause));
                }
                if was_open {
                    driver.step(&Input::Unplugged)?;
                }
                driver.show_down(cause)
            }
        });
    }

    pub(super) fn tick(&mut self) {
        self.guarded(|driver| {
            if driver.health.open.is_some() && driver.health.last_bytes.elapsed() > SILENCE {
                driver.show_down("it is silent; check its power, its sketch and the choice of port".into())?;
            }
            let (since, patience) = match driver.health.last_sample {
                Some(last) => (last, Duration::from_secs_f64(driver.lab.config.rig.reconnect_seconds)),
                None => (driver.created, FIRST_SAMPLE),
            };
            if driver.attendance == Attendance::Script && since.elapsed() > patience {
                return Err(anyhow!("no samples from the rig for {} s: {}", patience.as_secs(), driver.health.cause));
            }
            Ok(())
        });
    }

    /// Any error ends the job.
    pub(super) fn guarded(&mut self, act: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = act(self) {
            self.end(error.into());
        }
        self.face.state(&self.engine);
    }

    fn take_up(&mut self, job: Job) -> Result<()> {
        self.close_job();
        let duty = job.duty(&self.lab, self.attendance)?;
        self.active = Some(Active { job, duty, logbook: None });
        self.attach()
    }

    fn attach(&mut self) -> Result<()> {
        let (Some(Active { duty, logbook: logbook @ None, .. }), Some(rig)) = (&mut self.active, &self.health.open)
        else {
            return Ok(());
        };
        let logbook = logbook.insert(Logbook::new(&self.lab, self.attendance, rig.clone(), duty.plan())?);
        duty.attach(logbook, self.face.as_mut())?;
        self.engine.set_gain(logbook.sitting.scale.gain);
        self.engine.begin(duty.plan(), self.attendance);
        Ok(())
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        let mut outputs = Vec::new();
        self.engine.step(input, &mut outputs);
        for output in outputs {
            self.output(output)?;
        }
        let pushing = self.engine.capture().is_some_and(|capture| capture.is_answering());
        let Some(Active { duty, logbook: Some(logbook), job }) = &mut self.active else { return Ok(()) };
        if *input == Input::End {
            duty.catch_up(logbook, self.face.as_mut())?;
            let ending = match (duty.run_out(logbook)?, self.engine.decoder().stats()) {
                (Ending::Unusable(cause), LineStats { samples, unreadable: unreadable @ 1.., .. }) => {
                    Ending::Unusable(format!("{cause} ({samples} lines were read and {unreadable} were unreadable)"))
                }
                (ending, _) => ending,
            };
            self.end(ending);
        } else if matches!(job, Job::Station) && !pushing && duty.plan() != logbook.plan {
            self.take_up(Job::Station)?;
        } else {
            duty.watch(logbook, pushing)?;
        }
        Ok(())
    }

    fn output(&mut self, output: Output) -> Result<()> {
        match output {
            Output::Sample(sample) => {
                self.health.last_sample = Some(self.health.last_bytes);
                self.show_link(LinkState::Up)?;
                self.face.sample(sample);
            }
            Output::Restarted => self.show_down("it rebooted, or its clock restarted".into())?,
            Output::Unreadable(error) => match self.attendance {
                Attendance::Script | Attendance::Log if self.health.last_sample.is_none() => return Err(error.into()),
                _ => self.show_down(error.to_string())?,
            },
            Output::Cue => self.active.iter_mut().for_each(|active| active.duty.cue(self.face.as_mut())),
            Output::Settled(settled) => {
                let Some(Active { duty, logbook: Some(logbook), .. }) = &mut self.active else { return Ok(()) };
                settled.push.iter().for_each(|push| self.face.pushed(&push.trial));
                if let Some(ending) = duty.settle(logbook, *settled, self.face.as_mut())? {
                    self.end(ending);
                }
            }
        }
        Ok(())
    }

    pub(super) fn catch_up(&mut self) -> Result<()> {
        let Some(Active { duty, logbook: Some(logbook), .. }) = &mut self.active else { return Ok(()) };
        duty.catch_up(logbook, self.face.as_mut())
    }

    fn show_down(&mut self, cause: String) -> Result<()> {
        // The cause can sharpen, as from unplugged to no permission; the state alone has not changed.
        if self.health.cause != cause && self.attendance == Attendance::Technician {
            self.health.shown = None;
        }
        self.health.cause = cause;
        self.show_link(LinkState::Down)
    }

    fn show_link(&mut self, state: LinkState) -> Result<()> {
        if self.health.shown.replace(state) == Some(state) {
            return Ok(());
        }
        self.catch_up()?;
        let event = Event::Link { state, cause: (state == LinkState::Down).then(|| self.health.cause.clone()) };
        if let Some(Active { logbook: Some(logbook), .. }) = &mut self.active {
            logbook.note(&event)?;
        }
        self.face.event(&event);
        Ok(())
    }

    fn close_job(&mut self) {
        self.engine.abandon();
        self.active.take().and_then(|active| active.logbook).into_iter().for_each(Logbook::close);
    }

    fn end(&mut self, ending: Ending) {
        self.close_job();
        self.face.ended(ending);
    }
}

impl Drop for Driver {
    /// Whoever waits for the ending must not wait for ever.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.face.ended(Ending::Failed(anyhow!("the session stopped on an internal error; kept trials are saved")));
        }
    }
}
