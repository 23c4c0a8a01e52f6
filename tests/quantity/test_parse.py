from fractions import Fraction

import pytest

from sizer.quantity import parse as q

GIB = 2**30
RIGHT = {
    q.count: {20_000: ["20000", "20k", "20K", "2e4", "20_000", "20,000", "20 000", "20\u202f000", "20'000", "+20000",
                       "0.02M", "20000.0", " 20 k ", "2.0E+04", "\uff12\uff10k"], 10: ["010"],
              1_250_000: ["1.250M", "1,250,000"]},
    q.rate: {700: ["700", "700/s", "42k/min", "42k per minute", "700 rps", "700 req/s", "2.52M/hour", "700 / sec"],
             5: ["3000 in 10 minutes", "3k in 10 min"],
             Fraction(40, 3): ["12000 per 15 min", "12,000/15min"], Fraction(10**6, 86400): ["1M/day"],
             Fraction(1, 8): ["0.125"]},
    q.bandwidth: {625_000_000: ["5 Gbps", "5gbps", "5 Gb/s", "5 Gbit/s", "625 MB/s", "625 MBps", "5,000 mbps",
                                "5.000 Gbps", "5 gb/s"], 2**20: ["1 MiB/s"], 0: ["0"]},
    q.size: {1500: ["1500 B", "1.5 kB", "1.5KB", "1500 bytes"], 2 * GIB: ["2 GiB", "2Gi", "2048 Mi"]},
    q.memory: {16 * GIB: ["16 GB", "16GiB", "16Gi", "16384 MB", "16gb", "16G", "16,384 MiB"], GIB // 2: ["0.5 GiB"]},
    q.share: {Fraction(7, 10): ["70%", "70 %", "0.7", ".7"], 1: ["1", "100%"], Fraction(12345, 10**5): ["12.345%"]},
    q.duration: {180 * 86400: ["180 days", "180d"], 900: ["15 min"], 30: ["30 s"], 14 * 86400: ["2w", "2 weeks"],
                 365 * 86400: ["1y", "1 yr", "12 months"], 3 * 730 * 3600: ["3 months", "3mo"]},
    q.yearly_increase: {Fraction(3, 25): ["12%", "12%/year", "12% a year", "12 % per yr", "0.12/y"]},
    q.vcpu: {8: ["8", "8 vCPU"], Fraction(1, 2): ["0.5", "500m"]},
    q.kubernetes: {10**9: ["1G", "1e9"], GIB: ["1Gi"], Fraction(1, 2): ["500m"]},
}  # fmt: skip


@pytest.mark.parametrize(
    ("read", "text", "value"),
    [(read, text, value) for read, cases in RIGHT.items() for value, texts in cases.items() for text in texts],
)
def test_spellings(read, text, value):
    assert read(text) == value


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (q.count, "-5", "negative"), (q.count, "1.5", "fractional"), (q.count, "true", "not a number"),
        (q.count, ".nan", "not a number"), (q.count, "1,5", "ambiguous"), (q.count, "20.000", "ambiguous"),
        (q.count, "2m", "ambiguous"), (q.count, "0,500", "ambiguous"), (q.count, "1.000.000", "ambiguous"),
        (q.count, "0x10", "no known unit"), (q.count, "1:30", "no known unit"), (q.count, "100%", "share"),
        (q.count, "1e999999999", "limit"), (q.count, "9" * 19, "limit"), (q.count, "9" * 5000, "limit"),
        (q.rate, "5 Gbps", "is a bandwidth"), (q.rate, "5/moon", "period"), (q.rate, "5 per 0 s", "period"),
        (q.rate, "1.500/s", "ambiguous"), (q.bandwidth, "5", "no unit"), (q.bandwidth, "5 GB", "is a size"),
        (q.bandwidth, "5 GBPS", "bits or bytes"), (q.bandwidth, "1.500 Mbps", "ambiguous"),
        (q.bandwidth, "5 GB/S", "bits or bytes"), (q.count, "10\u00b2", "no known unit"),
        (q.size, "1500", "no unit"), (q.size, "40 kb", "bits or bytes"), (q.size, "40 k\u0130B", "no known unit"),
        (q.memory, "16", "no unit"), (q.memory, "0 GB", "zero"), (q.memory, "16.384 MB", "ambiguous"),
        (q.size, "1.500 GB", "1500 if the dot marks thousands, or 1.5 if"), (q.memory, "1.536 GiB", "1536 .* 1.5360"),
        (q.size, "2.000Ti", "2000 .* or 2 if"), (q.bandwidth, "1.500 GB/day", "ambiguous"),
        (q.yearly_increase, "2%/month", "write 26.8%"), (q.yearly_increase, "2%/moon", "no known unit"),
        (q.share, "70", "70%"), (q.duration, "180", "no unit"), (q.vcpu, "0", "zero"), (q.flag, "maybe", "true or"),
    ],
)  # fmt: skip
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)
