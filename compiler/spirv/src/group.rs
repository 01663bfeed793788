//! Barriers, and what work-groups and sub-groups do together.

use rspirv::dr::Operand;
use rspirv::spirv::{GroupOperation, Op, Scope};

use crate::Error;
use crate::reader::Instruction;
use crate::translator::{Result, Translator, unsupported};

impl Translator<'_> {
    /// Absent if the instruction is of another family. In the templates, `@` is `work_group` or `sub_group`.
    pub fn group_operation(&mut self, inst: &Instruction) -> Option<Result<()>> {
        use Op::*;
        let template = match inst.op {
            // The semantics of work-group, cross-work-group and image memory start at bit 8. Scopes 0 and 1 span
            // groups.
            MemoryBarrier => return Some(self.template(inst, "mem_fence($1 >> 8)")),
            ControlBarrier => "@_barrier($2 >> 8, $1 <= 1 ? memory_scope_device : memory_scope_work_group)",
            ReadClockKHR => {
                return Some(
                    self.ty(inst.ty)
                        .map(|ty| format!("as_{}(clock_read_device())", ty.name()))
                        .and_then(|clock| self.define(inst, &clock)),
                );
            }
            GroupAsyncCopy => "async_work_group_strided_copy($p1, $p2, $3, $4, $h5)",
            GroupWaitEvents => "wait_group_events($s1, (event_t *)$2)",
            GroupAll => "@_all($1)",
            GroupAny => "@_any($1)",
            GroupBroadcast => match self.operand_type(inst, 2).map(|ids| ids.lanes()) {
                Ok(2) => "@_broadcast($1, $2.x, $2.y)",
                Ok(3) => "@_broadcast($1, $2.x, $2.y, $2.z)",
                _ => "@_broadcast($1, $2)",
            },
            GroupReserveReadPipePackets => "@_reserve_read_pipe($h1, $2)",
            GroupReserveWritePipePackets => "@_reserve_write_pipe($h1, $2)",
            GroupCommitReadPipe => "@_commit_read_pipe($h1, $h2)",
            GroupCommitWritePipe => "@_commit_write_pipe($h1, $h2)",
            GroupNonUniformElect => "@_elect()",
            GroupNonUniformAll => "@_non_uniform_all($1)",
            GroupNonUniformAny => "@_non_uniform_any($1)",
            GroupNonUniformAllEqual => "@_non_uniform_all_equal($1)",
            GroupNonUniformBroadcast => "@_non_uniform_broadcast($1, $2)",
            GroupNonUniformBroadcastFirst => "@_broadcast_first($1)",
            GroupNonUniformBallot => "@_ballot($1)",
            GroupNonUniformInverseBallot => "@_inverse_ballot($1)",
            GroupNonUniformBallotBitExtract => "@_ballot_bit_extract($1, $2)",
            GroupNonUniformBallotBitCount => match inst.operands[1] {
                Operand::GroupOperation(GroupOperation::InclusiveScan) => "@_ballot_inclusive_scan($2)",
                Operand::GroupOperation(GroupOperation::ExclusiveScan) => "@_ballot_exclusive_scan($2)",
                _ => "@_ballot_bit_count($2)",
            },
            GroupNonUniformBallotFindLSB => "@_ballot_find_lsb($1)",
            GroupNonUniformBallotFindMSB => "@_ballot_find_msb($1)",
            GroupNonUniformShuffle => "@_shuffle($1, $2)",
            GroupNonUniformShuffleXor => "@_shuffle_xor($1, $2)",
            GroupNonUniformShuffleUp => "@_shuffle_up($1, $2)",
            GroupNonUniformShuffleDown => "@_shuffle_down($1, $2)",
            GroupNonUniformRotateKHR if inst.operands.len() > 3 => "@_clustered_rotate($1, $2, $3)",
            GroupNonUniformRotateKHR => "@_rotate($1, $2)",
            _ => return combination(inst.op).map(|(name, value)| self.combine(inst, name, value)),
        };
        Some(self.in_scope(inst, template))
    }

    fn combine(&mut self, inst: &Instruction, name: &str, value: &str) -> Result<()> {
        let family = if (Op::GroupIAdd as u32..=Op::GroupSMax as u32).contains(&(inst.op as u32)) {
            "@"
        } else {
            "@_non_uniform"
        };
        let template = match inst.operands[1] {
            Operand::GroupOperation(GroupOperation::Reduce) => format!("{family}_reduce_{name}({value})"),
            Operand::GroupOperation(GroupOperation::InclusiveScan) => {
                format!("{family}_scan_inclusive_{name}({value})")
            }
            Operand::GroupOperation(GroupOperation::ExclusiveScan) => {
                format!("{family}_scan_exclusive_{name}({value})")
            }
            Operand::GroupOperation(GroupOperation::ClusteredReduce) => {
                format!("@_clustered_reduce_{name}({value}, $3)")
            }
            ref other => return unsupported(other),
        };
        self.in_scope(inst, &template)
    }

    fn in_scope(&mut self, inst: &Instruction, template: &str) -> Result<()> {
        let group = match Scope::from_u32(self.constant_operand(inst, 0)? as u32) {
            Some(Scope::Workgroup) => "work_group",
            Some(Scope::Subgroup) => "sub_group",
            _ => return Err(Error("the execution scope must be Workgroup or Subgroup".to_owned())),
        };
        self.template(inst, &template.replace('@', group))
    }
}

/// The name of a reduction or a scan, and the template of its operand.
fn combination(op: Op) -> Option<(&'static str, &'static str)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", "$2"),
        GroupUMin | GroupFMin | GroupNonUniformUMin | GroupNonUniformFMin => ("min", "$2"),
        GroupUMax | GroupFMax | GroupNonUniformUMax | GroupNonUniformFMax => ("max", "$2"),
        GroupSMin | GroupNonUniformSMin => ("min", "$s2"),
        GroupSMax | GroupNonUniformSMax => ("max", "$s2"),
        GroupNonUniformIMul | GroupNonUniformFMul => ("mul", "$2"),
        GroupNonUniformBitwiseAnd => ("and", "$2"),
        GroupNonUniformBitwiseOr => ("or", "$2"),
        GroupNonUniformBitwiseXor => ("xor", "$2"),
        GroupNonUniformLogicalAnd => ("logical_and", "$2"),
        GroupNonUniformLogicalOr => ("logical_or", "$2"),
        GroupNonUniformLogicalXor => ("logical_xor", "$2"),
        _ => return None,
    })
}
