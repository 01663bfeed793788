//! Command buffers. Commands replay in the order of their recording, which satisfies any sync points.

use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::Duration;

use jetcl_jit::NdRange;
use parking_lot::{Mutex, MutexGuard};

use crate::Error;
use crate::event::Event;
use crate::handle::Handle;
use crate::kernel::Kernel;
use crate::launch::Launch;
use crate::queue::Queue;
use crate::work::{Failure, Work};

/// A kernel gets better variants as it proves hot, so launches are prepared again on this many first replays, and
/// then whenever their number has doubled.
const EARLY_REPLAYS: u64 = 16;

pub struct CommandBuffer {
    pub handle: Handle,
    pub queue: Arc<Queue>,
    /// The application's property list.
    pub properties: Vec<u64>,
    recording: Mutex<Recording>,
}

#[derive(Default)]
pub struct Recording {
    pub is_finalized: bool,
    commands: Vec<Command>,
    /// The work of each command. Absent until the first replay, and after an update.
    steps: Option<Arc<[Arc<dyn Work>]>>,
    replays: u64,
    has_host_calls: bool,
}

pub enum Command {
    Fixed(Arc<dyn Work>),
    Launch(Arc<RecordedLaunch>),
}

/// A launch in a command buffer, which the application may be able to change.
pub struct RecordedLaunch {
    pub handle: Handle,
    pub buffer: Weak<CommandBuffer>,
    /// The application's kernel, whose later arguments do not matter.
    pub original: Arc<Kernel>,
    /// The application's property list.
    pub properties: Vec<u64>,
    pub plan: Mutex<Plan>,
}

/// What a recorded launch does at present.
pub struct Plan {
    /// A copy of the kernel that holds the arguments.
    pub kernel: Arc<Kernel>,
    pub range: NdRange,
    /// Holds the arguments' objects. Absent while one is unset.
    launch: Option<Arc<Launch>>,
}

/// The rest of one replay: some work, and the steps after it.
pub struct Replay {
    steps: Arc<[Arc<dyn Work>]>,
    position: usize,
    /// Stands for the step at `position`, which has asked for more.
    follow_up: Option<Box<dyn Work>>,
}

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, properties: Vec<u64>) -> Arc<CommandBuffer> {
        Arc::new(CommandBuffer { handle: Handle::default(), queue, properties, recording: Mutex::default() })
    }

    pub fn recording(&self) -> MutexGuard<'_, Recording> {
        self.recording.lock()
    }
}

impl Recording {
    pub fn command_count(&self) -> usize {
        self.commands.len()
    }

    pub fn add(&mut self, command: Command) {
        self.has_host_calls |= matches!(&command, Command::Launch(launch) if launch.original.needs.calls_host);
        self.commands.push(command);
    }

    /// Whether it is finalized, and every argument has been set.
    pub fn is_executable(&self) -> bool {
        let is_whole = |command: &Command| match command {
            Command::Fixed(_) => true,
            Command::Launch(launch) => launch.plan.lock().launch.is_some(),
        };
        self.is_finalized && (self.steps.is_some() || self.commands.iter().all(is_whole))
    }

    /// Changes a launch for later replays. Gives the old plan, which is not to be dropped under the lock.
    pub fn update(&mut self, launch: &RecordedLaunch, plan: Plan) -> Plan {
        self.steps = None;
        std::mem::replace(&mut launch.plan.lock(), plan)
    }

    pub fn replay(&mut self) -> Result<Replay, Error> {
        self.replays += 1;
        let is_due = self.replays <= EARLY_REPLAYS || self.replays.is_power_of_two();
        let steps = match self.steps.take().filter(|_| !is_due && !self.has_host_calls) {
            Some(steps) => steps,
            None => self.commands.iter().map(|command| command.step(is_due)).collect::<Result<_, _>>()?,
        };
        Ok(Replay { steps: self.steps.insert(steps).clone(), position: 0, follow_up: None })
    }
}

impl Command {
    fn step(&self, prepares_again: bool) -> Result<Arc<dyn Work>, Error> {
        let mut plan = match self {
            Command::Fixed(work) => return Ok(work.clone()),
            Command::Launch(launch) => launch.plan.lock(),
        };
        // Replays may overlap, and each has its own children and the default queue of its time.
        let prepares_again = prepares_again || plan.kernel.needs.calls_host;
        let launch = match plan.launch.clone().filter(|_| !prepares_again) {
            Some(launch) => launch,
            None => Arc::new(Launch::new(&plan.kernel, plan.range)?),
        };
        Ok(plan.launch.insert(launch).clone())
    }
}

impl Plan {
    /// `kernel` is a copy that nothing else will change.
    pub fn new(kernel: Arc<Kernel>, range: NdRange) -> Result<Plan, Error> {
        let is_whole = kernel.arguments().are_all_set();
        let launch = is_whole.then(|| Launch::new(&kernel, range).map(Arc::new)).transpose()?;
        Ok(Plan { kernel, range, launch })
    }
}

impl Replay {
    fn current(&self) -> Option<&dyn Work> {
        self.follow_up.as_deref().or_else(|| self.steps.get(self.position).map(|step| &**step))
    }
}

impl Work for Replay {
    fn name(&self) -> &str {
        self.current().map_or("command buffer", Work::name)
    }

    fn units(&self) -> u64 {
        self.current().map_or(0, Work::units)
    }

    fn expected_time(&self) -> Option<Duration> {
        self.current().map_or(Some(Duration::ZERO), Work::expected_time)
    }

    /// Enqueueing the same commands one by one would have run them all on the spot, too.
    fn is_short(&self) -> bool {
        self.follow_up.is_none() && self.steps[self.position..].iter().all(|step| step.is_short())
    }

    fn awaits(&self) -> &[Arc<Event>] {
        self.current().map_or(&[], Work::awaits)
    }

    fn run(&self, next: &mut dyn FnMut() -> Option<Range<u64>>) -> Result<(), Failure> {
        self.current().map_or(Ok(()), |work| work.run(next))
    }

    fn finish(&self, busy: Duration) -> Result<Option<Box<dyn Work>>, Failure> {
        let follow_up = self.current().map_or(Ok(None), |work| work.finish(busy))?;
        let position = self.position + usize::from(follow_up.is_none());
        Ok((position < self.steps.len())
            .then(|| Box::new(Replay { steps: self.steps.clone(), position, follow_up }) as _))
    }
}
