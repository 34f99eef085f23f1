#include <stdio.h>

static double a[n][n], b[n][n], c[n][n];

int main(void) {
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) { a[i][j] = (i + 2 * j + 3) % 7; b[i][j] = (3 * i + j + 4) % 5; }
    for (long step = 1; step <= steps; step++) {
        for (long i = 0; i < n; i++)
            for (long j = 0; j < n; j++) {
                c[i][j] = 0.0;
                for (long k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
            }
        a[step % n][0] = c[n - 1][step % n] / 65536;
    }
    double sum = 0;
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) sum += c[i][j];
    printf("%.6f\n", sum);
}
