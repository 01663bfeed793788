#define PAIR(a, b) a b
#define BAD(x) #y
#define JOIN(a, b) a##b
#frobnicate
#if 1 / 0
#else
#else
#endif
#endif
#error the configuration is not supported
PAIR(1)
JOIN(;, ;)
#ifdef UNCLOSED
