#pragma once

#include "eigenscape/certificate.hpp"
#include "eigenscape/communities.hpp"
#include "eigenscape/completion.hpp"
#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/landscape.hpp"
#include "eigenscape/matrix_market.hpp"
#include "eigenscape/operator.hpp"
#include "eigenscape/pca.hpp"
#include "eigenscape/runtime.hpp"
#include "eigenscape/sensing.hpp"
#include "eigenscape/simulation.hpp"
#include "eigenscape/svd.hpp"
