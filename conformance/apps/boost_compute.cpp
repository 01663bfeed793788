// Boost.Compute's sort, reduce and scan, against the standard library's. Exits with 1 if they differ.

#define CL_TARGET_OPENCL_VERSION 300
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <numeric>
#include <random>

namespace compute = boost::compute;

int main() {
    std::vector<int> expected(1 << 18), found(expected.size());
    std::minstd_rand random;
    for (int &value : expected) value = random() % 1000;
    compute::vector<int> values(expected);

    int sum = 0;
    compute::reduce(values.begin(), values.end(), &sum);
    compute::sort(values.begin(), values.end());
    compute::inclusive_scan(values.begin(), values.end(), values.begin());
    compute::copy(values.begin(), values.end(), found.begin());

    std::sort(expected.begin(), expected.end());
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    return found == expected && sum == expected.back() ? 0 : 1;
}
