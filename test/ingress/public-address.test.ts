import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPublicAddress } from '../../ingress/public-address.js';

test.each(['11.22.33.44', '172.32.0.1', '2a00:1122::3344', '64:ff9b::11.22.33.44'])(
  '%s is public',
  (address) => {
    expect(isPublicAddress(address)).toBe(true);
  },
);

test.each([
  ['unspecified', ['0.0.0.0', '0.1.2.3', '::']],
  ['loopback', ['127.0.0.1', '127.255.0.9', '::1']],
  ['private', ['10.0.0.1', '172.16.0.1', '172.31.255.255', '192.168.0.1', 'fd00::1', 'fec0::1']],
  ['link-local', ['169.254.0.1', 'fe80::1', 'fe80::1%eth0']],
  ['carrier-grade NAT', ['100.64.0.1', '100.127.255.255']],
  ['multicast and broadcast', ['224.0.0.1', '255.255.255.255', 'ff02::1']],
  ['reserved', ['192.0.0.8', '192.0.2.1', '198.18.0.1', '240.0.0.1', '2001:db8::1', '4000::1']],
  ['tunnelled', ['2002:7f00:1::', '2001::1', '64:ff9b:1::1']],
  ['malformed', ['', 'localhost', '0x7f.1', '2130706433', '011.22.33.44']],
])('%s addresses are not public', (_kind, addresses) => {
  expect(addresses.filter(isPublicAddress)).toEqual([]);
});

test('no IPv6 wrapping makes a private IPv4 address public', () => {
  const byte = fc.nat(255);
  const wrapping = fc.constantFrom('::', '::ffff:', '::ffff:0:', '64:ff9b::');
  fc.assert(
    fc.property(wrapping, fc.constantFrom(10, 127), byte, byte, byte, (prefix, ...bytes) => {
      expect(isPublicAddress(prefix + bytes.join('.'))).toBe(false);
    }),
    { seed: 1 },
  );
});
