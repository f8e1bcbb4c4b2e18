//! The card: its memory, and launching kernels on it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUdevice_attribute, CUfunction_attribute};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaSlice, CudaStream, DevicePtr, LaunchConfig,
    PushKernelArg,
};
use cudarc::nvrtc::Ptx;

use crate::{Error, Program, Result};

/// The first visible card.
pub struct Card {
    pub(crate) stream: Arc<CudaStream>,
    /// Carries the signal to stop, past a kernel that is running.
    side_stream: Arc<CudaStream>,
    modules: Mutex<HashMap<Program, Arc<CudaModule>>>,
    /// Working memory that is kept between calls. Whoever holds it has the card.
    scratch: Mutex<Scratch>,
}

pub(crate) type Scratch = [Option<Buffer>; 4];

impl Card {
    /// Opens the card on first use.
    pub fn get() -> Result<&'static Self> {
        static CARD: OnceLock<Card> = OnceLock::new();
        if let Some(card) = CARD.get() {
            return Ok(card);
        }
        // SAFETY: this only tries to open NVIDIA's library.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        let context = CudaContext::new(0).map_err(Error::NoCard)?;
        if let (major @ ..8, minor) = context.compute_capability()? {
            return Err(Error::OldCard(major, minor));
        }
        // SAFETY: buffers are made, used and freed in the order of one stream. The side stream
        // writes one flag, while the call that owns it waits.
        unsafe { context.disable_event_tracking() };
        let (stream, side_stream) = (context.new_stream()?, context.new_stream()?);
        Ok(CARD.get_or_init(|| Self {
            stream,
            side_stream,
            modules: Mutex::default(),
            scratch: Mutex::default(),
        }))
    }

    /// The model's name.
    pub fn name(&self) -> Result<String> {
        Ok(self.stream.context().name()?)
    }

    /// Bytes of its memory that are free.
    pub fn free_bytes(&self) -> Result<usize> {
        self.stream.synchronize()?;
        Ok(self.stream.context().mem_get_info()?.0)
    }

    pub(crate) fn attribute(&self, attribute: CUdevice_attribute) -> Result<usize> {
        Ok(self.stream.context().attribute(attribute)? as usize)
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Scratch> {
        self.scratch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The kernel `name` of `program`, which will get `shared` bytes of shared memory.
    pub(crate) fn kernel(
        &self,
        program: &Program,
        name: &str,
        shared: usize,
    ) -> Result<Kernel<'_>> {
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        if !modules.contains_key(program) {
            let context = self.stream.context();
            let code = program.compile(context.compute_capability()?)?;
            modules.insert(program.clone(), context.load_module(Ptx::from_binary(code))?);
        }
        self.stream.context().bind_to_thread()?;
        let function = modules[program].load_function(name)?;
        if shared > 0 {
            function.set_attribute(
                CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                shared as i32,
            )?;
        }
        Ok(Kernel { card: self, function, threads: program.threads, shared })
    }

    pub(crate) fn allocate(&self, bytes: usize) -> Result<Buffer> {
        // SAFETY: every buffer is written, by a copy or a kernel, before it is read.
        let memory = unsafe { self.stream.alloc::<u8>(bytes.max(16)) }?;
        let address = memory.device_ptr(&self.stream).0;
        Ok(Buffer { memory, address })
    }

    /// The buffer in `slot`, grown to at least `bytes`.
    pub(crate) fn reserve<'a>(
        &self,
        slot: &'a mut Option<Buffer>,
        bytes: usize,
    ) -> Result<&'a mut Buffer> {
        let kept = slot.take().filter(|buffer| buffer.memory.len() >= bytes);
        Ok(slot.insert(kept.map_or_else(|| self.allocate(bytes), Ok)?))
    }

    pub(crate) fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Result<Buffer> {
        let mut buffer = self.allocate(size_of_val(values))?;
        buffer.write(0, values).map(|()| buffer)
    }

    /// Waits for the stream, and sets the word at byte `flag` of `control` once `stop` says so.
    pub(crate) fn wait(
        &self,
        control: &mut Buffer,
        flag: usize,
        stop: &mut dyn FnMut() -> bool,
    ) -> Result<()> {
        let (done, start) = (self.stream.record_event(None)?, Instant::now());
        while !done.try_is_complete()? {
            if stop() {
                self.side_stream.memcpy_htod(&[1_u8][..], &mut control.memory.slice_mut(flag..))?;
                self.side_stream.synchronize()?;
                break;
            }
            // Sleeping for a share of the time so far costs a short run little, and a long one no core.
            std::thread::sleep((start.elapsed() / 64).min(Duration::from_millis(10)));
        }
        Ok(self.stream.synchronize()?)
    }
}

/// Memory on the card.
pub(crate) struct Buffer {
    memory: CudaSlice<u8>,
    address: u64,
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.memory.len()
    }

    /// The address of byte `offset`, as a kernel's argument.
    pub fn at(&self, offset: usize) -> u64 {
        self.address + offset as u64
    }

    /// Copies `values` to byte `offset`. The driver has taken them when this returns.
    pub fn write<T: bytemuck::Pod>(&mut self, offset: usize, values: &[T]) -> Result<()> {
        let stream = self.memory.stream().clone();
        Ok(stream.memcpy_htod(
            bytemuck::cast_slice::<T, u8>(values),
            &mut self.memory.slice_mut(offset..),
        )?)
    }

    /// Waits for the stream, and returns `count` values from byte `offset`.
    pub fn read<T: bytemuck::Pod>(&self, offset: usize, count: usize) -> Result<Vec<T>> {
        let (mut values, stream) = (vec![T::zeroed(); count], self.memory.stream());
        let source = self.memory.slice(offset..offset + count * size_of::<T>());
        stream.memcpy_dtoh(&source, bytemuck::cast_slice_mut::<T, u8>(&mut values))?;
        Ok(stream.synchronize().map(|()| values)?)
    }
}

pub(crate) struct Kernel<'a> {
    card: &'a Card,
    function: CudaFunction,
    threads: u32,
    shared: usize,
}

impl Kernel<'_> {
    /// How many blocks the card runs at once.
    pub fn resident_blocks(&self) -> Result<usize> {
        let each = self.function.occupancy_max_active_blocks_per_multiprocessor(
            self.threads,
            self.shared,
            None,
        )?;
        Ok(each.max(1) as usize
            * self.card.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?)
    }

    /// Queues the kernel. Its arguments are all 64 bits wide.
    ///
    /// # Safety
    ///
    /// `arguments` must be the kernel's own, with addresses of buffers that are large enough.
    pub unsafe fn launch(&self, (across, down): (usize, usize), arguments: &[u64]) -> Result<()> {
        let mut launch = self.card.stream.launch_builder(&self.function);
        for argument in arguments {
            launch.arg(argument);
        }
        let grid_dim = (across as u32, down as u32, 1);
        let config = LaunchConfig {
            grid_dim,
            block_dim: (self.threads, 1, 1),
            shared_mem_bytes: self.shared as u32,
        };
        // SAFETY: the caller vouches for the arguments.
        Ok(unsafe { launch.launch(config) }.map(drop)?)
    }
}
