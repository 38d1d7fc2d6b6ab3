// The one copy of fmt's implementation, so that the programs need no libfmt at run time.
#include <fmt/core.h>
// Nothing is printed by locale, whose code would be an eighth of the agent. Later versions have
// FMT_USE_LOCALE.
#if FMT_VERSION < 100000
#define FMT_STATIC_THOUSANDS_SEPARATOR ','
#endif
#include <fmt/format-inl.h>

FMT_BEGIN_NAMESPACE
namespace detail {

template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl(locale_ref) -> char;

}  // namespace detail
FMT_END_NAMESPACE
