#pragma once

#include "core/account/account.h"
