import type { ClientMetadata, KoaContextWithOIDC } from 'oidc-provider';
import { z } from 'zod';

const GRANT_TYPES = ['authorization_code', 'refresh_token'];

/** Anything else is left for the library to refuse. */
const strings = z.array(z.string()).catch([]);

/** Mends what clients commonly say of themselves, and oidc-provider would refuse or later enforce. */
export function tidyMetadata(metadata: ClientMetadata, context?: KoaContextWithOIDC): void {
  const { grant_types: grantTypes } = metadata;
  // Vendors' documents list grants that we do not offer.
  if (Array.isArray(grantTypes)) {
    metadata.grant_types = GRANT_TYPES.filter((type) => grantTypes.includes(type));
  }
  // Editors call themselves web apps, and redirect to a scheme of their own.
  if (strings.parse(metadata.redirect_uris).some((uri) => !/^https?:/i.test(uri))) {
    metadata.application_type = 'native';
  }
  // A document may offer two methods, and the library would hold the client to the signed one.
  // It builds such a client anew for each request, so the request can choose.
  const methods = strings.parse(metadata.token_endpoint_auth_methods_supported);
  if (methods.includes('none') && !context?.oidc.params?.client_assertion) {
    metadata.token_endpoint_auth_method = 'none';
    delete metadata.token_endpoint_auth_methods_supported;
    delete metadata.token_endpoint_auth_signing_alg;
  }
  // A registered scope would rule out asking for more later.
  delete metadata.scope;
  delete metadata.id_token_signed_response_alg;
  delete metadata.sector_identifier_uri;
}
