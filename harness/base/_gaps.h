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
#if defined(__clang__)
#define MIXED(one, other, ...) __builtin_shufflevector(one, other, __VA_ARGS__)
#else
typedef int64_t Places __attribute__((vector_size(32)));
#define MIXED(one, other, ...) __builtin_shuffle(one, other, (Places){__VA_ARGS__})
#endif

enum { LANES = 16 };

typedef struct {
    double largest, absolute, total, size;
} Gaps;

FOR_EACH_CPU static Gaps gaps_of(const double *actual, const double *expected, Length size) {
    double most[LANES] = {0}, largest = 0, absolute = 0, total = 0;
    Four absolutes[2] = {{0}}, totals[2] = {{0}};
    Length at = 0;
    for (; at + LANES <= size; at += LANES) {
        double gap[LANES], away[LANES];
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            gap[lane] = actual[at + lane] - expected[at + lane];
            away[lane] = fabs(gap[lane]);
            most[lane] = most[lane] > away[lane] ? most[lane] : away[lane];
        }
        for (int half = 0; half < 2; half++) {
            absolutes[half] += FOUR(away + 8 * half) + FOUR(away + 8 * half + 4);
            totals[half] += FOUR(gap + 8 * half) + FOUR(gap + 8 * half + 4);
        }
    }
    for (int lane = 0; lane < LANES; lane++) largest = largest > most[lane] ? largest : most[lane];
    for (int lane = 0; lane < 4; lane++) {
        absolute += absolutes[0][lane] + absolutes[1][lane];
        total += totals[0][lane] + totals[1][lane];
    }
    for (; at < size; at++) {
        double gap = actual[at] - expected[at];
        largest = largest > fabs(gap) ? largest : fabs(gap);
        absolute += fabs(gap);
        total += gap;
    }
    return (Gaps){isnan(absolute) ? NAN : largest, absolute, total, size};
}
