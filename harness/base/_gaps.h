/* How far apart two arrays are, and how the compiled code works on four doubles at a time. */

#if !defined(__clang__)
#pragma GCC optimize("O3")
#endif
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define FOR_EACH_CPU __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_CPU
#endif
#define INLINE static inline __attribute__((always_inline))

typedef double Four __attribute__((vector_size(32), aligned(8), may_alias));
#define FOUR(place) (*(Four *)(place))
typedef int64_t FourBits __attribute__((vector_size(32)));
#define ABSOLUTE(four) ((Four)((FourBits)(four) & INT64_MAX))
#define EITHER(test, one, other) ((Four)(((test) & (FourBits)(one)) | (~(test) & (FourBits)(other))))

typedef struct {
    double largest, absolute, total, size;
} Gaps;

FOR_EACH_CPU static Gaps gaps_of(const double *actual, const double *expected, Length size) {
    Four mosts[3] = {{0}}, absolutes[3] = {{0}}, totals[3] = {{0}};
    double largest = 0, absolute = 0, total = 0;
    Length at = 0;
    for (; at + 12 <= size; at += 12)
        for (int four = 0; four < 3; four++) {
            const Four gap = FOUR(actual + at + 4 * four) - FOUR(expected + at + 4 * four), away = ABSOLUTE(gap);
            mosts[four] = EITHER(away > mosts[four], away, mosts[four]);
            absolutes[four] += away, totals[four] += gap;
        }
    for (int four = 0; four < 3; four++)
        for (int lane = 0; lane < 4; lane++) {
            largest = Py_MAX(mosts[four][lane], largest);
            absolute += absolutes[four][lane], total += totals[four][lane];
        }
    for (; at < size; at++) {
        const double gap = actual[at] - expected[at];
        largest = Py_MAX(fabs(gap), largest);
        absolute += fabs(gap), total += gap;
    }
    return (Gaps){isnan(absolute) ? NAN : largest, absolute, total, size};
}
