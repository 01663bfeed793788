//! Images, pipes and device-side enqueue.

use std::fmt::Write;

use rspirv::dr::Operand;
use rspirv::spirv::{ImageOperands, Op};

use crate::reader::Instruction;
use crate::translator::{Result, Translator, quoted};
use crate::types::{Image, Scalar, Type};

impl Translator<'_> {
    /// Absent if the instruction is of another family.
    pub fn object_operation(&mut self, inst: &Instruction) -> Option<Result<()>> {
        use Op::*;
        let template = match inst.op {
            SampledImage => "(ulong2)($0, $1)",
            Image => "$0.x",
            ImageRead | ImageSampleExplicitLod | ImageWrite => return Some(self.image_access(inst)),
            ImageQuerySize | ImageQuerySizeLod => return Some(self.image_size(inst)),
            ImageQueryFormat => "get_image_channel_data_type($h0) - CLK_SNORM_INT8",
            ImageQueryOrder => "get_image_channel_order($h0) - CLK_R",
            ImageQueryLevels => "get_image_num_mip_levels($h0)",

            ReadPipe => "read_pipe($h0, $1)",
            WritePipe => "write_pipe($h0, $1)",
            ReservedReadPipe => "read_pipe($h0, $h1, $2, $3)",
            ReservedWritePipe => "write_pipe($h0, $h1, $2, $3)",
            ReserveReadPipePackets => "reserve_read_pipe($h0, $1)",
            ReserveWritePipePackets => "reserve_write_pipe($h0, $1)",
            CommitReadPipe => "commit_read_pipe($h0, $h1)",
            CommitWritePipe => "commit_write_pipe($h0, $h1)",
            IsValidReserveId => "is_valid_reserve_id($h0)",
            GetNumPipePackets => "get_pipe_num_packets($h0)",
            GetMaxPipePackets => "get_pipe_max_packets($h0)",

            EnqueueKernel => return Some(self.enqueue_kernel(inst)),
            BuildNDRange => return Some(self.build_range(inst)),
            EnqueueMarker => "enqueue_marker($h0, $1, (clk_event_t *)$2, (clk_event_t *)$3)",
            GetDefaultQueue => "get_default_queue()",
            CreateUserEvent => "create_user_event()",
            IsValidEvent => "is_valid_event($h0)",
            RetainEvent => "retain_event($h0)",
            ReleaseEvent => "release_event($h0)",
            SetUserEventStatus => "set_user_event_status($h0, $s1)",
            CaptureEventProfilingInfo => "capture_event_profiling_info($h0, $1, (global void *)$2)",
            GetKernelWorkGroupSize => "__get_kernel_work_group_size()",
            GetKernelPreferredWorkGroupSizeMultiple => "__get_kernel_preferred_work_group_size_multiple()",
            GetKernelMaxNumSubgroups => "__get_kernel_work_group_size() / get_max_sub_group_size()",
            GetKernelLocalSizeForSubgroupCount => {
                "$0 <= __get_kernel_work_group_size() / get_max_sub_group_size() ? $0 * get_max_sub_group_size() : 0"
            }
            GetKernelNDrangeMaxSubGroupSize => "get_max_sub_group_size()",
            GetKernelNDrangeSubGroupCount => {
                let count =
                    self.range(inst, 0).map(|range| format!("__get_kernel_sub_group_count_for_ndrange({range})"));
                return Some(count.and_then(|template| self.template(inst, &template)));
            }
            _ => return None,
        };
        Some(self.template(inst, template))
    }

    fn image_of(&self, inst: &Instruction) -> Result<Image> {
        match *self.operand_type(inst, 0)? {
            Type::Image(image) | Type::SampledImage(image) => Ok(image),
            _ => Err(inst.malformed()),
        }
    }

    fn image_access(&mut self, inst: &Instruction) -> Result<()> {
        let (is_write, is_sampled) = (inst.op == Op::ImageWrite, inst.op == Op::ImageSampleExplicitLod);
        let Image { access, name, dimensions, is_array } = self.image_of(inst)?;
        let image = if is_sampled { format!("({access} {name})$0.x") } else { "$h0".to_owned() };
        let sampler = if is_sampled { ", (sampler_t)$0.y" } else { "" };
        // Three coordinates are passed as four.
        let at = match (dimensions + u8::from(is_array), self.operand_type(inst, 1)?.lanes()) {
            (_, 1) => "$s1",
            (1, _) => "$s1.x",
            (2, _) => "$s1.xy",
            _ => "$s1.xyzz",
        };
        let flags_at = 2 + usize::from(is_write);
        let flags = match inst.operands.get(flags_at) {
            Some(&Operand::ImageOperands(flags)) => flags,
            _ => ImageOperands::empty(),
        };
        let level = match () {
            _ if flags.contains(ImageOperands::GRAD) => ", $3, $4".to_owned(),
            _ if flags.contains(ImageOperands::LOD) && self.operand(inst, flags_at + 1)?.bits != Some(0) => {
                format!(", $s{}", flags_at + 1)
            }
            _ => String::new(),
        };
        let call = |suffix: &str, texel: &str| match is_write {
            true => format!("write_image{suffix}({image}, {at}{level}, {texel})"),
            false => format!("read_image{suffix}({image}{sampler}, {at}{level})"),
        };
        let texel_type = if is_write { self.operand_type(inst, 2)? } else { self.ty(inst.ty)? };
        let template = match texel_type.lane() {
            Type::Number(Scalar::Float(2), _) => call("h", "$2"),
            Type::Number(Scalar::Float(_), _) => call("f", "$2"),
            // SPIR-V's integers have no sign, so the image's format says which is meant.
            _ => {
                let signed = if is_write { call("i", "$s2") } else { texel_type.adopt(&call("i", "")) };
                format!("get_image_channel_data_type({image}) >= CLK_UNSIGNED_INT8 ? {} : {signed}", call("ui", "$2"))
            }
        };
        self.template(inst, &template)
    }

    fn image_size(&mut self, inst: &Instruction) -> Result<()> {
        let (image, ty) = (self.image_of(inst)?, self.ty(inst.ty)?);
        let level = if inst.op == Op::ImageQuerySizeLod { "$1" } else { "0" };
        let sides = ["width", "height", "depth"].into_iter().take(image.dimensions.into());
        let sides = sides.map(|side| format!("max(get_image_{side}($h0) >> {level}, 1)"));
        let sizes = sides.chain(image.is_array.then(|| "get_image_array_size($h0)".to_owned()));
        self.template(inst, &ty.vector(sizes))
    }

    fn build_range(&mut self, inst: &Instruction) -> Result<()> {
        let result = self.ty(inst.ty)?.name();
        let range = match self.operand_type(inst, 0)? {
            Type::Array(id, _) => {
                let sizes = format!("t{id} size = $0, group = $1, offset = $2;");
                let of = |dimensions| format!("ndrange_{dimensions}D(offset.e, size.e, group.e)");
                format!("{sizes} ndrange_t range = sizeof size == 2 * sizeof(size_t) ? {} : {};", of(2), of(3))
            }
            _ => "ndrange_t range = ndrange_1D($2, $0, $1);".to_owned(),
        };
        let check = format!("_Static_assert(sizeof({result}) == sizeof range, \"this is not an ndrange_t\");");
        self.template(inst, &format!("({{ {range} {check} *({result} *)&range; }})"))
    }

    /// The template of an `ndrange_t` operand, which producers pass by value or by pointer.
    fn range(&self, inst: &Instruction, index: usize) -> Result<String> {
        Ok(match self.operand_type(inst, index)? {
            Type::Pointer(..) => format!("*(ndrange_t *)${index}"),
            other => format!("({{ {} range = ${index}; *(ndrange_t *)&range; }})", other.name()),
        })
    }

    /// The function becomes a kernel that takes a copy of its block, as a block in source does.
    fn enqueue_kernel(&mut self, inst: &Instruction) -> Result<()> {
        const FIRST_LOCAL_SIZE: usize = 10;
        let (function, number, name) = (inst.id(6)?, inst.number, quoted(&jetcl_frontend::block_name("spirv")));
        let (bytes, align) = (self.constant_operand(inst, 8)?, self.constant_operand(inst, 9)?);
        let locals = FIRST_LOCAL_SIZE..inst.operands.len();
        let params: String = locals.clone().map(|index| format!(", local char *a{index}")).collect();
        let args: String = locals.clone().map(|index| format!(", a{index}")).collect();
        let _ = write!(
            self.kernels,
            "\ntypedef struct {{ char e[{bytes}]; }} __attribute__((aligned({align}))) b{number};\n\
             kernel __attribute__((__symbol({name}))) void k{number}(b{number} block{params}) \
             {{ f{function}((char *)&block{args}); }}"
        );
        // A size may be given by a pointer to it.
        let size = |index| {
            Ok(if self.pointee(self.operand(inst, index)?.ty).is_ok() {
                format!("*$p{index}, ")
            } else {
                format!("${index}, ")
            })
        };
        let (sizes, count) = (locals.clone().map(size).collect::<Result<String>>()?, locals.len());
        let events = "$3, (clk_event_t *)$4, (clk_event_t *)$5";
        let range = self.range(inst, 2)?;
        self.template(
            inst,
            &format!("__enqueue_kernel($h0, $1, {range}, {events}, {name}, $7, $8, (ulong[]){{{sizes}0}}, {count})"),
        )
    }
}
