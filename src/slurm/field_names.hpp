#pragma once

#include <string_view>

#include "slurm/records.hpp"

namespace ranktop::slurm {

template <typename Fields>
using Field = std::string_view Fields::*;

/// The field that a key of scontrol or a heading of squeue, sinfo or sacctmgr stands for. Null if none.
template <typename Fields>
Field<Fields> field_named(std::string_view name);

template <>
Field<JobFields> field_named(std::string_view name);
template <>
Field<NodeFields> field_named(std::string_view name);
template <>
Field<ReservationFields> field_named(std::string_view name);
template <>
Field<PartitionFields> field_named(std::string_view name);
template <>
Field<QosFields> field_named(std::string_view name);

}  // namespace ranktop::slurm
