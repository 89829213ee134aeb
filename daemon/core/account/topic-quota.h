#pragma once

#include "core/account/member.h"
