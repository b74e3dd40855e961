// Prints the hash of standard input, so that tests can seal frames without the program's own code.
// Usage: xxh3 SEED < FILE
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

int main(int count, char **arguments) {
    char bytes[4096];
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    if (count != 2 || !feof(stdin))
        return 1;
    printf("%llu\n", (unsigned long long)XXH3_64bits_withSeed(bytes, size, strtoull(arguments[1], NULL, 10)));
    return 0;
}
