/* How far apart two arrays are, and how the compiled code works on several doubles at a time. */

#if !defined(__clang__)
#pragma GCC optimize("O3")
#endif
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define FOR_EACH_CPU __attribute__((target_clones("avx512f", "avx2", "default")))
#define FOR_EIGHTS __attribute__((target("avx512f")))
#define HAS_EIGHTS __builtin_cpu_supports("avx512f")
#else
#define FOR_EACH_CPU
#define FOR_EIGHTS
#define HAS_EIGHTS 0
#endif

/* A vector that is longer than the processor's is very slow. So the busiest loops are macros, compiled for both. */
typedef double Four __attribute__((vector_size(32), aligned(8), may_alias));
typedef double Eight __attribute__((vector_size(64), aligned(8), may_alias));
typedef int64_t FourBits __attribute__((vector_size(32)));
typedef int64_t EightBits __attribute__((vector_size(64)));
#define FOUR(place) (*(Four *)(place))
#define LANES_OF(Vector) (Length)(sizeof(Vector) / sizeof(double))

typedef struct {
    double largest, absolute, total, size;
} Gaps;

#define LARGER(Vector, a, b) (Vector)(((a > b) & (Vector##Bits)a) | (~(a > b) & (Vector##Bits)b))

#define SUM_GAPS(Vector)                                                                                      \
    Vector mosts[3] = {{0}}, absolutes[3] = {{0}}, totals[3] = {{0}};                                         \
    double largest = 0, absolute = 0, total = 0;                                                              \
    Length at = 0;                                                                                            \
    for (; at + 3 * LANES_OF(Vector) <= size; at += 3 * LANES_OF(Vector))                                     \
        for (int each = 0; each < 3; each++) {                                                                \
            const Vector gap = ((Vector *)(actual + at))[each] - ((Vector *)(expected + at))[each];           \
            const Vector away = (Vector)((Vector##Bits)gap & INT64_MAX);                                      \
            mosts[each] = LARGER(Vector, away, mosts[each]), absolutes[each] += away, totals[each] += gap;    \
        }                                                                                                     \
    for (int each = 1; each < 3; each++)                                                                      \
        *mosts = LARGER(Vector, mosts[each], *mosts), *absolutes += absolutes[each], *totals += totals[each]; \
    for (int lane = 0; lane < LANES_OF(Vector); lane++)                                                       \
        largest = Py_MAX(mosts[0][lane], largest), absolute += absolutes[0][lane], total += totals[0][lane];  \
    for (; at < size; at++) {                                                                                 \
        const double gap = actual[at] - expected[at];                                                         \
        largest = Py_MAX(fabs(gap), largest);                                                                 \
        absolute += fabs(gap), total += gap;                                                                  \
    }                                                                                                         \
    return (Gaps){isnan(absolute) ? NAN : largest, absolute, total, size};

FOR_EACH_CPU static Gaps gaps_in_fours(const double *actual, const double *expected, Length size) { SUM_GAPS(Four) }
FOR_EIGHTS static Gaps gaps_in_eights(const double *actual, const double *expected, Length size) { SUM_GAPS(Eight) }

static Gaps gaps_of(const double *actual, const double *expected, Length size) {
    return (HAS_EIGHTS ? gaps_in_eights : gaps_in_fours)(actual, expected, size);
}
