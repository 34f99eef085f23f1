#include <stdio.h>

static double a[n], b[n], c[n];

int main(void) {
    for (long i = 0; i < n; i++) { b[i] = (i + 1) % 7; c[i] = (i + 1) % 5; }
    for (long step = 1; step <= steps; step++) {
        for (long i = 0; i < n; i++) a[i] = b[i] + 0.5 * c[i];
        b[step % n] = a[n - 1 - step % n] * 0.25;
    }
    double sum = 0;
    for (long i = 0; i < n; i++) sum += a[i];
    printf("%.6f\n", sum);
}
