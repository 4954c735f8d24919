// Loops on the host, for code outside the back end that must touch single entries.
#pragma once

#include "backend/cpu/covariance.hpp"
#include "backend/cpu/cpu_backend.hpp"
#include "backend/cpu/row_copy.hpp"
#include "backend/cpu/row_filter.hpp"
#include "backend/cpu/scratch.hpp"
