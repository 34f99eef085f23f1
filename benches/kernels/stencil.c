#include <stdio.h>

static double a[n + 2][n + 2], b[n + 2][n + 2];

int main(void) {
    for (long i = 0; i <= n + 1; i++)
        for (long j = 0; j <= n + 1; j++) a[i][j] = 1 + (i * j) % 10;
    for (long step = 1; step <= steps; step++) {
        for (long i = 1; i <= n; i++)
            for (long j = 1; j <= n; j++) b[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
        for (long i = 1; i <= n; i++)
            for (long j = 1; j <= n; j++) a[i][j] = 0.25 * (b[i - 1][j] + b[i + 1][j] + b[i][j - 1] + b[i][j + 1]) + 0.001;
    }
    double sum = 0;
    for (long i = 1; i <= n; i++)
        for (long j = 1; j <= n; j++) sum += a[i][j];
    printf("%.6f\n", sum);
}
