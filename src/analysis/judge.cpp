#include "analysis/judge.hpp"

namespace ranktop {

Verdict judge(Looks /*looks*/) {
    return {};
}

}  // namespace ranktop
