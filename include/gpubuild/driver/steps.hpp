// The kinds of step. Making one changes nothing, and reads nothing but its arguments.
#pragma once

#include "gpubuild/builddir/state.hpp"
#include "gpubuild/driver/step.hpp"

namespace gpubuild::steps {

// One for each of the package manager's commands.
std::vector<StepPointer> dependency_steps(const SharedSettings& settings);
StepPointer recover_step(const SharedSettings& settings);
// What the configure step otherwise begins with.
StepPointer reset_step(const SharedSettings& settings, const builddir::Staleness& staleness);
StepPointer configure_step(const SharedSettings& settings, const builddir::Staleness& staleness);
StepPointer distribute_step(const SharedSettings& settings);
StepPointer build_step(const SharedSettings& settings);
// For a member that others are built against.
StepPointer stage_step(const SharedSettings& settings);
StepPointer test_step(const SharedSettings& settings);
StepPointer install_step(const SharedSettings& settings);
StepPointer package_step(const SharedSettings& settings);
StepPointer system_install_step(const SharedSettings& settings);
StepPointer cleanup_step(const SharedSettings& settings);
StepPointer preset_step(const SharedSettings& settings, const settings::ExtraStep& extra);

}  // namespace gpubuild::steps
